from django.urls import include, path, re_path
from django.views.generic import RedirectView

from apps.accounts.relationships import queries as relationship_queries
from apps.notifications.models import Kind
from apps.posts import actions, queries
from apps.transfer.relationships import imports as relationship_imports
from apps.web.views import (
    account_data,
    compose,
    downloads,
    explore,
    home,
    images,
    notification_settings,
    notifications,
    posts,
    profiles,
    relationships,
    settings,
    web_app,
)

post_patterns = [
    path("like", posts.update_reaction, {"action": actions.like_post, "button_selector": ".i-like"}, name="like_post"),
    path(
        "unlike",
        posts.update_reaction,
        {"action": actions.unlike_post, "button_selector": ".i-like"},
        name="unlike_post",
    ),
    path(
        "repost",
        posts.update_reaction,
        {"action": actions.create_repost, "button_selector": "button.i-repost"},
        name="create_repost",
    ),
    path(
        "unrepost",
        posts.update_reaction,
        {"action": actions.undo_repost, "button_selector": "button.i-repost"},
        name="undo_repost",
    ),
    path("reply", compose.compose_post, name="reply"),
    path("edit", compose.edit_post, name="edit_post"),
    path("delete", compose.delete_post, name="delete_post"),
]

account_patterns = [
    path("<int:post_id>", posts.show_thread, name="post"),
    path(
        "<int:post_id>/likes",
        posts.list_reacting_accounts,
        {"title": "Liked by", "get_page": queries.get_liking_accounts_page},
        name="post_likes",
    ),
    path(
        "<int:post_id>/reposts",
        posts.list_reacting_accounts,
        {"title": "Reposted by", "get_page": queries.get_reposting_accounts_page},
        name="post_reposts",
    ),
    path("<int:post_id>/report", relationships.report_account, name="report_post"),
    path("replies", profiles.show_profile, name="profile_replies"),
    path("photos", profiles.show_profile, {"only_photos": True}, name="profile_photos"),
    path(
        "followers",
        profiles.list_follows,
        {"direction": "followers", "get_page": relationship_queries.get_followers_page},
        name="followers",
    ),
    path(
        "following",
        profiles.list_follows,
        {"direction": "following", "get_page": relationship_queries.get_following_page},
        name="following",
    ),
    path("mute", relationships.mute_account, name="mute_account"),
    path("block", relationships.block_account, name="block_account"),
    path("report", relationships.report_account, name="report_account"),
    re_path(
        rf"^(?P<verb>{'|'.join(relationships.RELATIONSHIP_CHANGES)})$",
        relationships.change_relationship,
        name="change_relationship",
    ),
]

explore_patterns = [
    path("latest", explore.show_latest_posts, name="explore_latest"),
    path("tags", explore.show_trending_tags, name="explore_tags"),
    path("people", explore.show_suggested_accounts, name="explore_accounts"),
]

notification_patterns = [
    path("mentions", notifications.show_inbox, {"kinds": (Kind.MENTION, Kind.REPLY)}, name="notifications_mentions"),
    path("reactions", notifications.show_inbox, {"kinds": (Kind.LIKE, Kind.REPOST)}, name="notifications_reactions"),
    path(
        "follows",
        notifications.show_inbox,
        {"kinds": (Kind.FOLLOW, Kind.FOLLOW_REQUEST, Kind.FOLLOW_ACCEPTED)},
        name="notifications_follows",
    ),
    path("posts", notifications.show_inbox, {"kinds": (Kind.POST,)}, name="notifications_posts"),
    path("badge", notifications.show_badge, name="notification_badge"),
    path("read/<int:as_of>", notifications.mark_all_read, name="mark_notifications_read"),
]

settings_patterns = [
    path("", RedirectView.as_view(pattern_name="profile_settings"), name="settings"),
    path("profile", settings.edit_profile, name="profile_settings"),
    path("notifications", notification_settings.edit_preferences, name="notification_settings"),
    path("notifications/push/on", notification_settings.enable_push, name="enable_push"),
    path("notifications/push/off", notification_settings.disable_push, name="disable_push"),
    path("notifications/phone", notification_settings.update_phone, name="update_phone"),
    path("requests", settings.list_follow_requests, name="follow_requests"),
    path("muted", settings.list_muted_accounts, name="muted_accounts"),
    path("blocked", settings.list_blocked_accounts, name="blocked_accounts"),
    path("data", account_data.show_overview, name="data"),
    path("data/archive.zip", downloads.download_archive, name="download_archive"),
    path("data/<slug:stem>.csv", downloads.download_relationships, name="download_relationships"),
    path("data/imports/<int:import_id>", account_data.show_import, name="relationship_import"),
    path(
        "data/imports/<int:import_id>/confirm",
        account_data.update_import,
        {"action": relationship_imports.confirm_import},
        name="confirm_import",
    ),
    path(
        "data/imports/<int:import_id>/stop",
        account_data.update_import,
        {"action": relationship_imports.stop_import},
        name="stop_import",
    ),
    path("data/delete", account_data.delete_account, name="delete_account"),
]

urlpatterns = [
    path("", home.show_home, name="home"),
    path("top", home.show_top_posts, name="home_top"),
    path("new-posts", home.show_new_post_count, name="new_posts"),
    path("sidebar", explore.show_sidebar, name="sidebar"),
    path("compose", compose.compose_post, name="compose"),
    path("compose/photos", compose.attach_photos, name="attach_photos"),
    path("posts/<int:post_id>/", include(post_patterns)),
    path("@<str:username>", profiles.show_profile, {"include_replies": False}, name="profile"),
    path("@<str:username>/", include(account_patterns)),
    path("photos/<int:photo_id>", images.serve_photo, name="photo"),
    path("photos/<int:photo_id>/small", images.serve_photo, {"is_thumbnail": True}, name="photo_small"),
    re_path(r"^media/(?P<name>avatars/[0-9A-Za-z_]{1,64}\.(?:jpg|png))$", images.serve_avatar, name="avatar"),
    path("explore", explore.show_popular_posts, name="explore"),
    path("explore/", include(explore_patterns)),
    path("tags/<str:name>", explore.show_tag, name="tag"),
    path("search", explore.show_search_results, name="search"),
    path("search/people", explore.show_search_results, {"only_accounts": True}, name="search_accounts"),
    path("notifications", notifications.show_inbox, name="notifications"),
    path("notifications/", include(notification_patterns)),
    path("unsubscribe/<str:token>", notification_settings.unsubscribe_from_email, name="unsubscribe"),
    path("service-worker.js", web_app.serve_service_worker, name="service_worker"),
    path("manifest.webmanifest", web_app.serve_manifest, name="manifest"),
    path("settings/", include(settings_patterns)),
    path("accounts/", include("allauth.urls")),
]
