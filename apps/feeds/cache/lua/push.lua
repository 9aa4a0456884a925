-- Appends each post to the existing keys of its accounts, and returns the number of inserts for each post.
-- `posts` packs each post's id and account count. `accounts` packs the account ids of all posts, in the same order.
local kind, posts, accounts, cap, trim_threshold = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])
local first_byte, last_byte = math.floor(ARGV[6] / 8), math.floor(ARGV[7] / 8)
local byte = string.byte
local BIT_MASKS = {[0] = 128, 64, 32, 16, 8, 4, 2, 1}

-- One GETRANGE is much cheaper than a GETBIT per account, unless the account ids are very sparse.
local bitmap_slice = kind == FEED and last_byte - first_byte < #accounts * 64
    and call('GETRANGE', ACTIVITY_BITMAP, first_byte, last_byte)

local function append_post(post_id, accounts_offset, account_count)
    local account_ids = {unpack_bytes('<' .. string.rep('I4', account_count), accounts, accounts_offset)}
    local keys = {unpack_bytes(string.rep('c4', account_count), accounts, accounts_offset)}
    local insert_count = 0
    for index = 1, account_count do
        local account_id = account_ids[index]
        local is_active
        if bitmap_slice then
            -- Uses arithmetic, because each operation of the bit library is a function call.
            local bit_index = account_id % 8
            local mask = BIT_MASKS[bit_index]
            is_active = (byte(bitmap_slice, (account_id - bit_index) / 8 - first_byte + 1) or 0) % (mask + mask) >= mask
        else
            is_active = kind == TIMELINE or call('GETBIT', ACTIVITY_BITMAP, account_id) == 1
        end
        if is_active then
            local key = kind == FEED and keys[index] or keys[index] .. kind
            local length = call('APPEND', key, post_id)
            if length == 8 then
                -- APPEND created the key, so it had expired or been evicted. Only a rebuild may create it.
                call('DEL', key)
                if kind == FEED then call('SETBIT', ACTIVITY_BITMAP, account_id, 0) end
            else
                insert_count = insert_count + 1
                if length >= trim_threshold then trim_value(key, length, cap, trim_threshold) end
            end
        end
    end
    return insert_count
end

local insert_counts, accounts_offset = {}, 1
for posts_offset = 1, #posts, 12 do
    local post_id, account_count = unpack_bytes('<c8I4', posts, posts_offset)
    local insert_count = 0
    for batch_start = 0, account_count - 1, UNPACK_BATCH_SIZE do
        local batch_size = math.min(UNPACK_BATCH_SIZE, account_count - batch_start)
        insert_count = insert_count + append_post(post_id, accounts_offset + batch_start * 4, batch_size)
    end
    insert_counts[#insert_counts + 1] = insert_count
    accounts_offset = accounts_offset + account_count * 4
end
return insert_counts
