const domNode = document.getElementById("api");

// Unless validatorUrl is null, Swagger UI may ask swagger.io for a badge.
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  validatorUrl: null,
  defaultModelsExpandDepth: -1,
  syntaxHighlight: false,
});

// Swagger UI gives the lists of a parameter's choices no name for screen readers.
new MutationObserver(() => {
  for (const list of domNode.querySelectorAll("[data-param-name] select:not([aria-label])")) {
    list.ariaLabel = list.closest("[data-param-name]").dataset.paramName;
  }
}).observe(domNode, { childList: true, subtree: true });
