-- wrk script for POST /api/v2/alerts. Arguments: alerts a request, and "resend" or "new".
local LABEL_SETS = 10000
local prepared, position, size, fresh = {}, 0, 1, false

local function body(first)
  local alerts = {}
  for n = first, first + size - 1 do
    local id = fresh and n + LABEL_SETS or n % LABEL_SETS
    alerts[#alerts + 1] = string.format(
      '{"labels":{"alertname":"Rule%d","instance":"host-%d:9100","job":"node","severity":"warning"},'
        .. '"annotations":{"summary":"Something is wrong on host-%d"},"endsAt":"%s"}',
      id % 50, id, id, os.date("!%Y-%m-%dT%H:%M:%S.000Z", os.time() + 3600))
  end
  return wrk.format("POST", nil, nil, "[" .. table.concat(alerts, ",") .. "]")
end

function init(arguments)
  size, fresh = tonumber(arguments[1]), arguments[2] == "new"
  for first = 0, fresh and -1 or LABEL_SETS - 1, size do
    prepared[#prepared + 1] = body(first)
  end
end

function request()
  position = position + 1
  return fresh and body(position * size) or prepared[position % #prepared + 1]
end
