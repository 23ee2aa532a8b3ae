-- The two rules of the `bounds` workload. Reads one element a line, and prints the best time in seconds.

local var = { availabilityzones = { "a", "b", "c" }, maximum_capacity = 500, workloads = {} }
for line in io.lines(arg[1]) do
  local name, ami, zones, least, most = line:match("(%S+) (%S+) (%d+) (%d+) (%d+)")
  var.workloads[name] = { ami = ami, az_count = tonumber(zones), min_size = tonumber(least), max_size = tonumber(most) }
end

local function zones_fit(var)
  for _, workload in pairs(var.workloads) do
    if not (1 <= workload.az_count and workload.az_count <= #var.availabilityzones) then return false end
  end
  return true
end

local function sizes_fit(var)
  for _, workload in pairs(var.workloads) do
    if not (workload.min_size <= workload.max_size and workload.max_size <= var.maximum_capacity) then return false end
  end
  return true
end

local best, repeats = math.huge, 5
for _ = 1, 20 do
  local start = os.clock()
  for _ = 1, repeats do assert(zones_fit(var) and sizes_fit(var)) end
  best = math.min(best, (os.clock() - start) / repeats)
end
print(best)
