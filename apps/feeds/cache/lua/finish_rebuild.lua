-- Joins `loaded_ids` with the ids that the placeholder collected, and writes the version tag.
-- Returns nil if the placeholder for `token` no longer exists, because pushes may have been missed.
local key, token, version, low_watermark, loaded_ids = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local cap, trim_threshold, ttl_seconds = tonumber(ARGV[6]), tonumber(ARGV[7]), ARGV[8]

local placeholder = call('GET', key)
if not placeholder or sub(placeholder, 1, TAG_BYTES) ~= compute_placeholder_tag(token) then return nil end
low_watermark = find_max_id(low_watermark .. sub(placeholder, TAG_BYTES + 1, HEADER_BYTES))
local post_ids = loaded_ids .. sub(placeholder, HEADER_BYTES + 1)
local length = write_value(key, compute_version_tag(version) .. low_watermark, post_ids, trim_threshold)
if length >= trim_threshold then trim_value(key, length, cap, trim_threshold) end
call('EXPIRE', key, ttl_seconds)
return 1
