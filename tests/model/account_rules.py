"""State machine rules for the actions of accounts and moderators. Each applies to the site and the reference model."""

import itertools

import pytest
from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from apps.accounts import deletion, fanout_mode, profiles, state
from apps.accounts.models import Account
from apps.accounts.relationships import actions as relationship_actions
from apps.posts import actions
from celeryconfig import Task
from tests.model.reference import Item, ReferenceModel
from tests.support import outbox

ACCOUNT_COUNT = 4
ACCOUNT_PAIRS = list(itertools.permutations(range(ACCOUNT_COUNT), 2))
REJECTION_ERRORS = (ValidationError, ObjectDoesNotExist)

accounts = st.integers(0, ACCOUNT_COUNT - 1)
account_pairs = st.sampled_from(ACCOUNT_PAIRS)
indexes = st.integers(0, 5)
requires_posts = precondition(lambda self: self.posts)


class AccountRules(RuleBasedStateMachine):
    """A subclass provides `read_all_feeds`."""

    def __init__(self):
        super().__init__()
        self.model = ReferenceModel()
        self.accounts = Account.objects.bulk_create(Account(username=f"user{index}") for index in range(ACCOUNT_COUNT))

    @property
    def posts(self):
        return [item for item in self.model.items if not item.repost_of]

    def get_recent_post(self, index):
        """Index 0 is the newest post."""
        return self.posts[-1 - index % len(self.posts)]

    def get_accounts(self, pair):
        return [self.accounts[account] for account in pair]

    @initialize(omitted_follows=st.sets(account_pairs, max_size=5), pull_accounts=st.sets(accounts, max_size=2))
    def create_follow_graph(self, omitted_follows, pull_accounts):
        for pair in ACCOUNT_PAIRS:
            if pair not in omitted_follows:
                self.follow_account(pair, show_reposts=True)
        for account in pull_accounts:
            self.set_fanout_mode(account, "pull")

    def publish_post(self, author, visibility="public", mention=None, parent=None):
        def call_action():
            text = "hello" if mention is None else f"hello @user{mention}"
            return actions.publish_post(
                self.accounts[author], text, visibility=visibility, in_reply_to_id=parent and parent.id
            )

        if author in self.model.suspended or (parent and not self.model.can_view_post(author, parent)):
            with pytest.raises(REJECTION_ERRORS):
                call_action()
            return
        mentions = {mention} - self.model.suspended
        self.model.items.append(Item(call_action().pk, author, visibility, mentions, parent and parent.author))

    @rule(author=accounts, visibility=st.sampled_from(["unlisted", "private", "direct"]), mention=st.none() | accounts)
    def publish_non_public_post(self, author, visibility, mention):
        self.publish_post(author, visibility, mention)

    @requires_posts
    @rule(author=accounts, index=indexes)
    def publish_reply(self, author, index):
        self.publish_post(author, parent=self.get_recent_post(index))

    @requires_posts
    @rule(index=indexes, mention=accounts)
    def edit_post(self, index, mention):
        post = self.get_recent_post(index)
        if not post.deleted and post.author not in self.model.suspended:
            actions.edit_post(self.accounts[post.author], post.id, f"edited @user{mention}")
            post.mentions = {mention} - self.model.suspended

    @requires_posts
    @rule(index=indexes)
    def delete_post(self, index):
        post = self.get_recent_post(index)
        if not post.deleted:
            actions.delete_post(self.accounts[post.author], post.id)
            post.deleted = True

    @requires_posts
    @rule(reposter=accounts, index=indexes)
    def toggle_repost(self, reposter, index):
        post, account = self.get_recent_post(index), self.accounts[reposter]
        is_allowed = post.visibility in ("public", "unlisted") and reposter not in self.model.suspended
        if repost := self.model.find_repost(reposter, post):
            actions.undo_repost(account, post.id)
            repost.deleted = True
        elif is_allowed and self.model.can_view_post(reposter, post):
            self.model.items.append(Item(actions.create_repost(account, post.id).pk, reposter, repost_of=post))
        else:
            with pytest.raises(REJECTION_ERRORS):
                actions.create_repost(account, post.id)

    @rule(pair=account_pairs, show_reposts=st.booleans())
    def follow_account(self, pair, show_reposts):
        if self.model.is_blocked(*pair) or pair[1] in self.model.suspended or self.model.deleted & {*pair}:
            with pytest.raises(REJECTION_ERRORS):
                relationship_actions.follow_account(*self.get_accounts(pair))
        else:
            relationship_actions.follow_account(*self.get_accounts(pair), show_reposts=show_reposts)
            self.model.follow_account(*pair, show_reposts)

    @rule(pair=account_pairs)
    def unfollow_account(self, pair):
        relationship_actions.unfollow_account(*self.get_accounts(pair))
        self.model.unfollow_account(*pair)

    @rule(account=accounts)
    def lock_account(self, account):
        self.accounts[account].locked = True
        self.accounts[account].save()
        self.model.locked.add(account)

    @precondition(lambda self: self.model.locked - self.model.suspended)
    @rule()
    def unlock_account(self):
        account = min(self.model.locked - self.model.suspended)
        profiles.update_profile(self.accounts[account], locked=False)
        outbox.drain_outbox(Task.ACCEPT_FOLLOW_REQUESTS)
        self.model.unlock_account(account)

    @precondition(lambda self: self.model.follow_requests)
    @rule()
    def accept_follow_request(self):
        pair, show_reposts = self.model.follow_requests.popitem()
        self.model.follows[pair] = show_reposts
        follower, followee = self.get_accounts(pair)
        relationship_actions.accept_follow_request(followee, follower)

    @rule(pair=account_pairs)
    def toggle_block(self, pair):
        if pair in self.model.blocks:
            relationship_actions.unblock_account(*self.get_accounts(pair))
            self.model.blocks.remove(pair)
        elif not self.model.deleted & {*pair}:
            relationship_actions.block_account(*self.get_accounts(pair))
            self.model.block_account(*pair)

    @rule(pair=account_pairs)
    def toggle_mute(self, pair):
        if pair in self.model.mutes:
            relationship_actions.unmute_account(*self.get_accounts(pair))
            self.model.mutes.remove(pair)
        elif not self.model.deleted & {*pair}:
            relationship_actions.mute_account(*self.get_accounts(pair))
            self.model.mutes.add(pair)

    @precondition(lambda self: self.model.mutes)
    @rule()
    def expire_mute(self):
        owner, target = self.get_accounts(pair := min(self.model.mutes))
        owner.restrictions.filter(target=target, kind="mutes").update(expires_at=timezone.now())
        self.model.mutes.remove(pair)

    @rule(account=accounts)
    def toggle_suspension(self, account):
        change_state = state.restore_account if account in self.model.suspended else state.suspend_account
        change_state(self.accounts[account])
        self.model.suspended ^= {account} - self.model.deleted

    @precondition(lambda self: len(self.model.items) > 5 and not self.model.deleted)
    @rule(account=accounts)
    def delete_account(self, account):
        deletion.delete_account(self.accounts[account])
        self.model.delete_account(account)
        self.read_all_feeds(limit=3)
        outbox.drain_outbox(Task.DELETE_ACCOUNT_RELATIONSHIPS, Task.DELETE_ACCOUNT_POSTS)
        self.model.delete_account_data(account)

    @requires_posts
    @rule()
    def delete_post_references(self):
        outbox.drain_outbox(Task.DELETE_POST_REFERENCES)

    @rule(account=accounts, mode=st.sampled_from(["push", "pull"]))
    def set_fanout_mode(self, account, mode):
        fanout_mode.pin_fanout_mode(self.accounts[account], mode)
