-- For wrk: cycles through the lines of the file args[2] as the value of the header args[1].
local requests, sent_count = {}, 0

function init(args)
    for value in io.lines(args[2]) do
        requests[#requests + 1] = wrk.format(nil, nil, {[args[1]] = value})
    end
end

function request()
    sent_count = sent_count + 1
    return requests[sent_count % #requests + 1]
end
