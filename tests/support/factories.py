import factory

from apps.accounts import fanout_mode
from apps.accounts.models import Account, FanoutMode
from apps.accounts.relationships import actions as account_actions
from apps.posts import actions as post_actions
from apps.posts.models import Post

PASSWORD = "correct horse battery"


class AccountFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = Account
        skip_postgeneration_save = True

    username = factory.Sequence(lambda n: f"account{n}")
    email = factory.LazyAttribute(lambda account: f"{account.username.lower()}@example.test")
    password = factory.django.Password(PASSWORD)

    @factory.post_generation
    def follows(self, create, followees):
        for followee in followees or ():
            account_actions.follow_account(self, followee)

    @factory.post_generation
    def celebrity(self, create, is_celebrity):
        if is_celebrity:
            fanout_mode.pin_fanout_mode(self, FanoutMode.PULL)
            self.refresh_from_db()


class PostFactory(factory.django.DjangoModelFactory):
    """Calls `publish_post`, so it accepts that action's keyword arguments."""

    class Meta:
        model = Post

    author = factory.SubFactory(AccountFactory)
    text = factory.Sequence(lambda n: f"Post number {n}")

    @classmethod
    def _create(cls, model_class, **fields):
        return post_actions.publish_post(**fields)
