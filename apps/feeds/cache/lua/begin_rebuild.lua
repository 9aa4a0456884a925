-- Replaces the value with a placeholder, which collects the posts that are pushed while Postgres is queried.
-- Returns nil if another rebuild is in progress. An interrupted rebuild's placeholder expires after `ttl_seconds`.
local kind, account, token, ttl_seconds = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local key = account .. kind

if call('GETRANGE', key, 0, 0) == '?' then return nil end
call('SET', key, compute_placeholder_tag(token) .. string.rep('\0', 8), 'EX', ttl_seconds)
if kind == FEED then call('SETBIT', ACTIVITY_BITMAP, unpack_account_id(account), 1) end
return 1
