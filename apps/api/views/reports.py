from rest_framework import serializers

from apps.accounts import queries
from apps.api.entities.reports import Report, serialize_report
from apps.api.request import AuthenticatedRequest
from apps.api.responses import EntityResponse
from apps.api.serializers import IdField, ParamsSerializer, TextField
from apps.api.views.base import ApiView
from apps.moderation import reports
from apps.posts import models


class CreateReportSerializer(ParamsSerializer):
    account_id = IdField()
    status_ids = serializers.ListField(child=IdField(), default=list)
    comment = TextField(default="")
    category = serializers.ChoiceField(models.Report.Category.values, default=models.Report.Category.OTHER.value)

    class Meta:
        ref_name = "NewReport"


class ReportCreateView(ApiView):
    required_scopes = {"POST": "write:reports"}
    throttle_scopes = {"POST": "report"}
    serializer_classes = {"POST": CreateReportSerializer}

    def post(self, request: AuthenticatedRequest) -> EntityResponse[Report]:
        """Report an account, and any of its posts, to the moderators."""
        params = self.validate_params()
        target = queries.get_account_by_id(params["account_id"])
        report = reports.create_report(
            request.user, target, post_ids=params["status_ids"], category=params["category"], comment=params["comment"]
        )
        return EntityResponse(serialize_report(report, target))
