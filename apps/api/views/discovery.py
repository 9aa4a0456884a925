from dataclasses import replace
from typing import Any

from django.conf import settings
from django.http import Http404
from django.urls import Resolver404, resolve
from rest_framework import serializers
from rest_framework.request import Request

from apps.accounts import models, queries
from apps.accounts import search as account_search
from apps.accounts.relationships import queries as relationship_queries
from apps.api.entities.accounts import Account, serialize_accounts
from apps.api.entities.discovery import Search, Suggestion, Tag, serialize_suggestions, serialize_tag
from apps.api.entities.statuses import Status, serialize_statuses
from apps.api.permissions import HasScopeOrAnonymousRead
from apps.api.request import AuthenticatedRequest, get_viewer
from apps.api.responses import EntityResponse
from apps.api.serializers import IdField, LimitField, ParamsSerializer, TextField, UnsupportedFeature
from apps.api.views.base import ApiView, PublicApiView
from apps.core.pagination import MAX_ID, MAX_LIMIT, Window
from apps.posts import discovery, markup
from apps.posts import queries as post_queries
from apps.posts import search as post_search

MAX_OFFSET = 400


class LimitOffsetSerializer(ParamsSerializer):
    limit = LimitField(default=20, max_limit=MAX_LIMIT)
    offset = serializers.IntegerField(default=0, min_value=0, max_value=MAX_OFFSET)


class AccountSearchSerializer(LimitOffsetSerializer):
    q = TextField()
    following = serializers.BooleanField(default=False, help_text="Only accounts that you follow.")


class SearchSerializer(AccountSearchSerializer):
    unsupported_params = {"account_id": UnsupportedFeature("search within one account")}

    type = serializers.ChoiceField(["accounts", "hashtags", "statuses"], required=False)
    max_id = IdField(required=False)
    min_id = IdField(required=False)


class SuggestionLimitSerializer(ParamsSerializer):
    limit = LimitField(default=40, max_limit=80)


class SearchView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:search"}
    throttle_scopes = {"GET": "search"}
    serializer_classes = {"GET": SearchSerializer}

    def get(self, request: Request) -> EntityResponse[Search]:
        """Search accounts, hashtags and the posts that you may see.

        The URL of a profile or a post on this site finds that profile or post.
        """
        params, viewer = self.validate_params(), get_viewer(request)
        query, result_type, result_slice = params["q"].strip(), params.get("type"), _get_slice(params)
        url_kwargs = _resolve_profile_or_post_url(query)
        results: Search = {"accounts": [], "statuses": [], "hashtags": []}
        if result_type in (None, "accounts") and "post_id" not in url_kwargs:
            if url_kwargs:
                accounts = list(queries.get_active_accounts().filter(username__iexact=url_kwargs["username"]))
            else:
                accounts = _search_accounts(viewer, params)
            results["accounts"] = serialize_accounts(accounts[result_slice])
        if result_type in (None, "statuses"):
            if url_kwargs:
                posts = post_queries.get_visible_posts(viewer, [min(url_kwargs.get("post_id", 0), MAX_ID)])
            else:
                window = replace(Window.parse(request.query_params), limit=result_slice.stop)
                posts = post_search.search_posts(viewer, params["q"], window).items
            results["statuses"] = serialize_statuses(viewer, posts[result_slice])
        if result_type in (None, "hashtags"):
            tag_names = post_search.search_tags(query, result_slice.stop)
            results["hashtags"] = [serialize_tag(name) for name in tag_names[result_slice]]
        return EntityResponse(results)


class AccountSearchView(ApiView):
    required_scopes = {"GET": "read:accounts"}
    throttle_scopes = {"GET": "search"}
    serializer_classes = {"GET": AccountSearchSerializer}

    def get(self, request: AuthenticatedRequest) -> EntityResponse[list[Account]]:
        """Search accounts by username or display name."""
        params = self.validate_params()
        return EntityResponse(serialize_accounts(_search_accounts(request.user, params)[_get_slice(params)]))


class TagDetailView(PublicApiView):
    def get(self, request: Request, name: str) -> EntityResponse[Tag]:
        """Get a hashtag."""
        if not markup.is_valid_tag(name):
            raise Http404
        return EntityResponse(serialize_tag(markup.normalize_tag(name)))


class TrendingTagListView(PublicApiView):
    serializer_classes = {"GET": LimitOffsetSerializer}

    def get(self, request: Request) -> EntityResponse[list[Tag]]:
        """List the hashtags that the most accounts have used recently."""
        result_slice = _get_slice(self.validate_params())
        trending_tags = discovery.get_trending_tags(result_slice.stop)[result_slice]
        return EntityResponse([serialize_tag(name) for name, _ in trending_tags])


class TrendingStatusListView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:statuses"}
    serializer_classes = {"GET": LimitOffsetSerializer}

    def get(self, request: Request) -> EntityResponse[list[Status]]:
        """List recent public posts with the most likes, reposts and replies."""
        result_slice, viewer = _get_slice(self.validate_params()), get_viewer(request)
        posts = discovery.get_popular_posts(viewer, result_slice.stop)[result_slice]
        return EntityResponse(serialize_statuses(viewer, posts))


class SuggestionListView(ApiView):
    required_scopes = {"GET": "read:accounts"}
    serializer_classes = {"GET": SuggestionLimitSerializer}

    def get(self, request: AuthenticatedRequest) -> EntityResponse[list[Suggestion]]:
        """List accounts that you might follow."""
        accounts = account_search.suggest_accounts(request.user, self.validate_params()["limit"])
        return EntityResponse(serialize_suggestions(accounts))


def _get_slice(params: dict[str, Any]) -> slice:
    return slice(params["offset"], params["offset"] + params["limit"])


def _resolve_profile_or_post_url(query: str) -> dict[str, Any]:
    """Returns the route's `username` and any `post_id`, or an empty dict if `query` is not such a URL on this site."""
    if not query.startswith(settings.SITE_URL):
        return {}
    try:
        match = resolve(query.removeprefix(settings.SITE_URL).removesuffix("/"))
    except Resolver404:
        return {}
    return match.kwargs if match.view_name in ("profile", "post") else {}


def _search_accounts(viewer: models.Account | None, params: dict[str, Any]) -> list[models.Account]:
    if not params["following"]:
        return account_search.search_accounts(viewer, params["q"], _get_slice(params).stop)
    if viewer is None:
        return []
    accounts = account_search.search_accounts(viewer, params["q"], account_search.MAX_RESULTS)
    relationships = relationship_queries.get_relationships(viewer, [account.pk for account in accounts])
    return [account for account in accounts if relationships[account.pk].following]
