-- Prepended to every other script in this directory.
--
-- A feed or timeline is one string: a 16-byte version tag, an 8-byte low watermark, then 8-byte post ids in insertion
-- order. The low watermark is the highest id that the value omits. Ids stay bytes, because a Lua number has only 53
-- bits of precision. A key is a 4-byte account id followed by its kind. All integers are little-endian.

local TAG_BYTES, HEADER_BYTES = 16, 24
-- FEED is empty because concatenating a suffix for each follower slows a push by a sixth.
local FEED, TIMELINE, ACTIVITY_BITMAP = '', 't', 'active'
local call, sub, unpack_bytes = redis.call, string.sub, struct.unpack

local function unpack_account_id(packed_id)
    return (unpack_bytes('<I4', packed_id))
end

-- The replication id changes when a server restarts from a snapshot or fails over, which invalidates every tag.
local replication_id
local function compute_version_tag(version)
    replication_id = replication_id or string.match(call('INFO', 'replication'), 'master_replid:(%x+)')
    return sub(redis.sha1hex(replication_id .. version), 1, TAG_BYTES)
end

local function compute_placeholder_tag(token)
    return '?' .. sub(compute_version_tag(token), 2)
end

-- The number of values to unpack in one call. Lua's stack is limited to 8,000.
local UNPACK_BATCH_SIZE = 1000

-- Positive 64-bit integers keep their order when their bytes are read as doubles.
local function find_max_id(packed_ids)
    local max_id = 0
    for offset = 1, #packed_ids, 8 * UNPACK_BATCH_SIZE do
        local id_count = math.min(UNPACK_BATCH_SIZE, (#packed_ids - offset + 1) / 8)
        local values = {unpack_bytes('<' .. string.rep('d', id_count), packed_ids, offset)}
        max_id = math.max(max_id, unpack(values, 1, id_count))
    end
    return struct.pack('<d', max_id)
end

-- Redis allocates twice the length when a string outgrows its buffer. Extending the value to half of `trim_threshold`
-- first makes it allocate exactly `trim_threshold` bytes, so later appends never reallocate.
local function write_value(key, header, packed_ids, trim_threshold)
    call('SET', key, '', 'KEEPTTL')
    if HEADER_BYTES + #packed_ids > trim_threshold / 2 then call('SETRANGE', key, trim_threshold / 2 - 1, '\0') end
    call('SETRANGE', key, 0, header)
    return call('SETRANGE', key, HEADER_BYTES, packed_ids)
end

-- Keeps the last `cap` ids, and raises the low watermark to the highest id removed.
local function trim_value(key, length, cap, trim_threshold)
    local tail_offset = length - cap * 8
    local head = call('GETRANGE', key, 0, tail_offset - 1)
    local header = sub(head, 1, TAG_BYTES) .. find_max_id(sub(head, TAG_BYTES + 1))
    write_value(key, header, call('GETRANGE', key, tail_offset, -1), trim_threshold)
end
