from django.urls import include, path, re_path, register_converter

from apps.api.converters import IdConverter
from apps.api.views import (
    accounts,
    apps,
    discovery,
    fallback,
    instance,
    media,
    notifications,
    reactions,
    reference,
    relationships,
    reports,
    statuses,
    timelines,
)

register_converter(IdConverter, "id")

app_name = "api"

account_patterns = [
    path("statuses", accounts.AccountStatusListView.as_view(), name="account_statuses"),
    path("followers", accounts.FollowerListView.as_view(), name="followers"),
    path("following", accounts.FollowingListView.as_view(), name="following"),
    path("follow", relationships.FollowView.as_view(), name="follow"),
    path("unfollow", relationships.UnfollowView.as_view(), name="unfollow"),
    path("remove_from_followers", relationships.RemoveFollowerView.as_view(), name="remove_follower"),
    path("block", relationships.BlockView.as_view(), name="block"),
    path("unblock", relationships.UnblockView.as_view(), name="unblock"),
    path("mute", relationships.MuteView.as_view(), name="mute"),
    path("unmute", relationships.UnmuteView.as_view(), name="unmute"),
]

status_patterns = [
    path("context", statuses.StatusContextView.as_view(), name="status_context"),
    path("source", statuses.StatusSourceView.as_view(), name="status_source"),
    path("favourite", reactions.FavouriteView.as_view(), name="favourite"),
    path("unfavourite", reactions.UnfavouriteView.as_view(), name="unfavourite"),
    path("reblog", reactions.ReblogView.as_view(), name="reblog"),
    path("unreblog", reactions.UnreblogView.as_view(), name="unreblog"),
    path("favourited_by", reactions.FavouritedByView.as_view(), name="favourited_by"),
    path("reblogged_by", reactions.RebloggedByView.as_view(), name="reblogged_by"),
]

notification_patterns = [
    path("unread_count", notifications.UnreadCountView.as_view(), name="unread_count"),
    path("clear", notifications.ClearNotificationsView.as_view(), name="clear_notifications"),
    path("<id:notification_id>", notifications.NotificationDetailView.as_view(), name="notification"),
    path("<id:notification_id>/dismiss", notifications.DismissNotificationView.as_view(), name="dismiss_notification"),
]

follow_request_patterns = [
    path("authorize", relationships.AcceptFollowRequestView.as_view(), name="accept_follow_request"),
    path("reject", relationships.RejectFollowRequestView.as_view(), name="reject_follow_request"),
]

empty_list_view = instance.EmptyListView.as_view()
unsupported_feature_patterns = [
    path("v1/announcements", empty_list_view, name="announcements"),
    path("v1/bookmarks", empty_list_view, name="bookmarks"),
    path("v1/custom_emojis", empty_list_view, name="custom_emojis"),
    path("v1/domain_blocks", empty_list_view, name="domain_blocks"),
    path("v1/endorsements", empty_list_view, name="endorsements"),
    path("v1/featured_tags", empty_list_view, name="featured_tags"),
    path("v1/filters", empty_list_view, name="filters_v1"),
    path("v2/filters", empty_list_view, name="filters"),
    path("v1/followed_tags", empty_list_view, name="followed_tags"),
    path("v1/instance/peers", empty_list_view, name="instance_peers"),
    path("v1/instance/rules", empty_list_view, name="instance_rules"),
    path("v1/lists", empty_list_view, name="lists"),
    path("v1/scheduled_statuses", empty_list_view, name="scheduled_statuses"),
    path("v1/trends/links", empty_list_view, name="trending_links"),
    path("v1/accounts/<id:account_id>/featured_tags", empty_list_view, name="account_featured_tags"),
    path("v1/accounts/<id:account_id>/lists", empty_list_view, name="account_lists"),
]

urlpatterns = [
    # Patterns are tried in order, and clients poll this one.
    path("v1/timelines/home", timelines.HomeTimelineView.as_view(), name="home_timeline"),
    path("v1/timelines/public", timelines.PublicTimelineView.as_view(), name="public_timeline"),
    path("v1/timelines/tag/<str:name>", timelines.TagTimelineView.as_view(), name="tag_timeline"),
    path("v1/statuses", statuses.StatusListView.as_view(), name="statuses"),
    path("v1/statuses/<id:post_id>", statuses.StatusDetailView.as_view(), name="status"),
    path("v1/statuses/<id:post_id>/", include(status_patterns)),
    path("v1/accounts/verify_credentials", accounts.VerifyCredentialsView.as_view(), name="verify_credentials"),
    path("v1/accounts/update_credentials", accounts.UpdateCredentialsView.as_view(), name="update_credentials"),
    path("v1/accounts/search", discovery.AccountSearchView.as_view(), name="account_search"),
    path("v1/accounts", accounts.AccountListView.as_view(), name="accounts"),
    path("v1/accounts/lookup", accounts.AccountLookupView.as_view(), name="account_lookup"),
    path("v1/accounts/relationships", relationships.RelationshipListView.as_view(), name="relationships"),
    path("v1/accounts/<id:account_id>", accounts.AccountDetailView.as_view(), name="account"),
    path("v1/accounts/<id:account_id>/", include(account_patterns)),
    path("v1/notifications", notifications.NotificationListView.as_view(), name="notifications"),
    path("v1/notifications/", include(notification_patterns)),
    path("v1/markers", notifications.MarkersView.as_view(), name="markers"),
    path("v1/blocks", relationships.BlockListView.as_view(), name="blocks"),
    path("v1/mutes", relationships.MuteListView.as_view(), name="mutes"),
    path("v1/follow_requests", relationships.FollowRequestListView.as_view(), name="follow_requests"),
    path("v1/follow_requests/<id:account_id>/", include(follow_request_patterns)),
    path("v1/profile/avatar", accounts.AvatarView.as_view(), name="avatar"),
    path("v1/favourites", reactions.FavouriteListView.as_view(), name="favourites"),
    path("v1/media", media.MediaUploadView.as_view(), name="upload_media_v1"),
    path("v2/media", media.MediaUploadView.as_view(), name="upload_media"),
    path("v1/media/<id:photo_id>", media.MediaDetailView.as_view(), name="media"),
    path("photos/<signed_ids>", media.serve_signed_photo, name="signed_photo"),
    path("photos/<signed_ids>/small", media.serve_signed_photo, {"is_thumbnail": True}, name="signed_photo_small"),
    path("v1/reports", reports.ReportCreateView.as_view(), name="reports"),
    path("v2/search", discovery.SearchView.as_view(), name="search"),
    path("v1/tags/<str:name>", discovery.TagDetailView.as_view(), name="tag"),
    path("v1/trends/tags", discovery.TrendingTagListView.as_view(), name="trending_tags"),
    path("v1/trends/statuses", discovery.TrendingStatusListView.as_view(), name="trending_statuses"),
    path("v2/suggestions", discovery.SuggestionListView.as_view(), name="suggestions"),
    path("v1/instance", instance.V1InstanceView.as_view(), name="instance_v1"),
    path("v2/instance", instance.InstanceView.as_view(), name="instance"),
    path("v1/preferences", instance.PreferencesView.as_view(), name="preferences"),
    *unsupported_feature_patterns,
    path("v1/apps", apps.AppRegistrationView.as_view(), name="apps"),
    path("v1/apps/verify_credentials", apps.VerifyAppCredentialsView.as_view(), name="verify_app_credentials"),
    path("openapi.json", reference.show_schema, name="schema"),
    path("docs", reference.show_reference, name="reference"),
    re_path("", fallback.handle_unmatched_path),
]
