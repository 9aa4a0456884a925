-- Returns the feed of `reader`, unless `reader` is empty, then the timeline of each of `authors`.
-- A value that is missing or has the wrong version tag is nil. A `ttl_seconds` of 0 leaves the feed's TTL unchanged.
local epoch, reader, follow_version, authors, ttl_seconds = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]

local function get_valid_value(key, expected_tag)
    local value = call('GET', key)
    return value and sub(value, 1, TAG_BYTES) == expected_tag and value
end

local values = {}
if reader ~= '' then
    -- If the activity bit is clear, pushes have skipped this feed.
    values[1] = call('GETBIT', ACTIVITY_BITMAP, unpack_account_id(reader)) == 1
        and get_valid_value(reader .. FEED, compute_version_tag(epoch .. follow_version))
    if values[1] and ttl_seconds ~= '0' then call('EXPIRE', reader .. FEED, ttl_seconds) end
end
local timeline_tag = compute_version_tag(epoch)
for offset = 1, #authors, 4 do
    values[#values + 1] = get_valid_value(sub(authors, offset, offset + 3) .. TIMELINE, timeline_tag)
end
return values
