const container = document.getElementById("reference");

SwaggerUIBundle({
  url: container.dataset.schemaUrl,
  dom_id: "#reference",
  deepLinking: true,
  tagsSorter: "alpha",
  // Otherwise the page would send the schema's URL to swagger.io for a badge.
  validatorUrl: null,
  oauth2RedirectUrl: location.origin + container.dataset.oauthRedirectPath,
});
