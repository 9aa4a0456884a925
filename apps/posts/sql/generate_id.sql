-- Reads only Postgres's clock. If that is set back, the id is still greater than every committed id.
SELECT (
    greatest(
        floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint - {{ epoch_ms }},
        (SELECT (max(id) >> {{ sequence_bits }}) + 1 FROM posts_post)
    ) << {{ sequence_bits }}
) | (nextval('posts_post_id_low_bits') & ((1 << {{ sequence_bits }}) - 1))
