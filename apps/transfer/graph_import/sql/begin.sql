-- One import at a time: two that share names would deadlock.
SELECT pg_advisory_xact_lock(hashtextextended('graph import', 0));
SET LOCAL work_mem = '32MB';
CREATE TEMPORARY TABLE graph_pair (line bigserial, follower text, followee text);
ALTER SEQUENCE graph_pair_line_seq CACHE 10000;
