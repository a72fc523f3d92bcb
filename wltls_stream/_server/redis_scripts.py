"""The Lua scripts of the log in Redis.

A script's first three keys are those of the head, the entries and the ids, unless its comment names others.

An entry is the member "LAST_POSITION TIME TEXT" of a sorted set, with its last position as its score.

A full Redis refuses a script at its first write that needs memory, but only if that is the script's first write of
any kind. So a script that must run even then begins with a deletion.
"""

EVEN_IF_FULL = "redis.call('HDEL', KEYS[1], 'no such field')\n"

# The arguments are the origin, the version, and for each entry, its text, its number of ids, and each id with its
# expected position. `whole` avoids exponents.
APPEND = """
local function whole(number) return string.format('%.0f', number) end
local head, clock = redis.call('HMGET', KEYS[1], 'origin', 'end', 'time'), redis.call('TIME')
if head[1] ~= ARGV[1] then return redis.error_reply('it has lost the log') end
local last, time = tonumber(head[2] or 0), math.max(clock[1] * 1000000 + clock[2] - 1, tonumber(head[3] or 0))
local at, ends = 3, {}
while at < #ARGV do
    local n, is_expected = tonumber(ARGV[at + 1]), true
    for i = 1, n do
        is_expected = is_expected and (redis.call('HGET', KEYS[3], ARGV[at + 2 * i]) or '0') == ARGV[at + 2 * i + 1]
    end
    if is_expected then
        time = time + 1
        redis.call('ZADD', KEYS[2], whole(last + n), whole(last + n) .. ' ' .. whole(time) .. ' ' .. ARGV[at])
        for i = 1, n do redis.call('HSET', KEYS[3], ARGV[at + 2 * i], whole(last + i)) end
        last = last + n
        redis.call('HSET', KEYS[1], 'end', whole(last), 'time', whole(time), 'version', ARGV[2])
    end
    ends[#ends + 1] = is_expected and last or 0
    at = at + 2 + 2 * n
end
return ends
"""

# The arguments are the last position and the ids.
TRIM = """
local last = tonumber(ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[2], 0, ARGV[1])
for i = 2, #ARGV do
    if tonumber(redis.call('HGET', KEYS[3], ARGV[i]) or 0) <= last then redis.call('HDEL', KEYS[3], ARGV[i]) end
end
if tonumber(redis.call('HGET', KEYS[1], 'trimmed') or 0) < last then redis.call('HSET', KEYS[1], 'trimmed', ARGV[1]) end
"""

# The arguments are pairs of a last position and a new member.
REWRITE = """
for i = 1, #ARGV, 2 do
    if redis.call('ZREMRANGEBYSCORE', KEYS[2], ARGV[i], ARGV[i]) > 0 then
        redis.call('ZADD', KEYS[2], ARGV[i], ARGV[i + 1])
    end
end
"""

# The fourth key is a snapshot's draft. The arguments are a chunk and the draft's lifetime.
# The script returns the number of chunks in the draft.
ADD_CHUNK = """
local length = redis.call('RPUSH', KEYS[4], ARGV[1])
redis.call('EXPIRE', KEYS[4], ARGV[2])
return length
"""

# The further keys are the draft, the snapshot and the set of positions. The argument is the position.
FINISH_SNAPSHOT = """
redis.call('RENAME', KEYS[4], KEYS[5])
redis.call('PERSIST', KEYS[5])
redis.call('SADD', KEYS[6], ARGV[1])
"""

# Version 1 kept the entries in a stream, whose entries cannot be rewritten. This copies the next few to the fourth
# key, which replaces the stream once it has all. The argument is the version. It returns 1 while there is more to do.
CONVERT_STREAM = """
if redis.call('TYPE', KEYS[2]).ok ~= 'stream' then return 0 end
local done = redis.call('ZRANGE', KEYS[4], -1, -1)[1]
local entries = redis.call('XRANGE', KEYS[2], (done and string.match(done, '%d+') or '0') .. '-1', '+', 'COUNT', 1000)
for _, entry in ipairs(entries) do
    local last = string.match(entry[1], '%d+')
    redis.call('ZADD', KEYS[4], last, last .. ' ' .. entry[2][2] .. ' ' .. entry[2][4])
end
if #entries == 0 then
    redis.call('UNLINK', KEYS[2])
    if done then redis.call('RENAME', KEYS[4], KEYS[2]) end
    redis.call('HSET', KEYS[1], 'version', ARGV[1])
end
return 1
"""
