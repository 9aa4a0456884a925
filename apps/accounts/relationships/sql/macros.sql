-- The only definition of blocks and active mutes. The ORM filters in ../queries.py render these macros too.
-- `restriction` is the alias of a row of accounts_restriction. `is_block` matches a block in either direction.
{% macro is_block(restriction) -%}
    ({{ restriction }}.kind <> 'mutes')
{%- endmacro %}

{% macro is_active_mute(restriction) -%}
    ({{ restriction }}.kind = 'mutes' AND coalesce({{ restriction }}.expires_at > statement_timestamp(), true))
{%- endmacro %}

-- OFFSET 0 keeps each EXISTS a single index lookup. Without it the planner may read all of the viewer's rows.
{% macro is_following(follower, followee, condition="true") %}
    EXISTS (
        SELECT FROM accounts_follow AS follow
        WHERE follow.follower_id = {{ follower }} AND follow.followee_id = {{ followee }} AND {{ condition }}
        OFFSET 0
    )
{% endmacro %}

-- True if there is a block between `viewer` and any of `accounts`, a comma-separated list of ids, or if `viewer` has
-- an active mute of one of them that satisfies `mutes`, a condition on the alias `restriction`.
{% macro is_restricted(viewer, accounts, mutes="false") %}
    EXISTS (
        SELECT FROM accounts_restriction AS restriction
        WHERE restriction.owner_id = {{ viewer }} AND restriction.target_id = ANY (ARRAY[{{ accounts }}])
            AND ({{ is_block("restriction") }} OR {{ mutes }} AND {{ is_active_mute("restriction") }})
        OFFSET 0
    )
{% endmacro %}
