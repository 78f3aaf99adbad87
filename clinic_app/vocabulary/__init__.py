"""A site's additions to the codebook."""
