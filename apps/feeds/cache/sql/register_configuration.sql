INSERT INTO feeds_cachelayout AS configuration (id, fingerprint, epochs)
SELECT 1, %(fingerprint)s::text, %(epochs)s::text[]
WHERE NOT EXISTS (SELECT FROM feeds_cachelayout WHERE fingerprint = %(fingerprint)s::text)
ON CONFLICT (id) DO UPDATE SET fingerprint = excluded.fingerprint, epochs = excluded.epochs
WHERE configuration.fingerprint <> excluded.fingerprint
