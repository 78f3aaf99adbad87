const domNode = document.getElementById("api");

// With no validatorUrl, Swagger UI would ask swagger.io for a badge.
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, validatorUrl: null, defaultModelsExpandDepth: -1 });
