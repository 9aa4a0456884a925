-- Adds a notification to each recipient's collecting delivery, creating it if needed. Returns those created.
-- DO UPDATE locks the row, so the item is added either before the first attempt or to the next delivery.
WITH recipient AS (
    SELECT * FROM unnest(%(recipient_ids)s::int[], %(categories)s::text[]) AS recipient (recipient_id, category)
    WHERE NOT EXISTS (
        SELECT FROM notifications_deliveryitem
        WHERE post_id = %(post_id)s::bigint AND kind = %(kind)s::text AND actor_id = %(actor_id)s::int
            AND recipient_id = recipient.recipient_id AND channel = %(channel)s::text
        OFFSET 0
    )
), delivery AS (
    INSERT INTO notifications_delivery (id, recipient_id, channel, category)
    SELECT gen_random_uuid(), recipient_id, %(channel)s::text, category FROM recipient ORDER BY recipient_id
    ON CONFLICT (recipient_id, channel, category) WHERE status = 'collecting' DO UPDATE SET category = excluded.category
    RETURNING id, recipient_id, category, xmax = 0 AS created
), item AS (
    INSERT INTO notifications_deliveryitem (post_id, kind, actor_id, recipient_id, channel, delivery_id)
    SELECT %(post_id)s::bigint, %(kind)s::text, %(actor_id)s::int, recipient_id, %(channel)s::text, id FROM delivery
    ON CONFLICT DO NOTHING
)
SELECT id, category FROM delivery WHERE created
