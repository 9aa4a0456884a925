from django.contrib.admin.apps import SimpleAdminConfig


class OperatorAdminConfig(SimpleAdminConfig):
    """Disables autodiscovery. The URLconf registers the model admins, so workers never import them."""

    default_site = "apps.ops.admin.site.OperatorSite"
