# Reads sorted numbers, and prints four lines: their median, its interval, the target and a verdict.

function shown(x,    size) {
    size = x < 0 ? -x : x
    return sprintf(size >= 100 || x == int(x) ? "%.0f" : "%.3g", x)
}

function meets(x) {
    return relation == "<=" ? x <= target + 0 : x >= target + 0
}

# The rank of the low end of a 95% interval for the median, by the sign test. With fewer than six
# numbers there is none, and this gives their range.
function low_rank(n,    rank, term, tail) {
    tail = term = 0.5 ^ n
    for (rank = 1; ; rank++) {
        term *= (n - rank + 1) / rank
        if ((tail += term) > 0.025)
            return rank
    }
}

{ value[NR] = $1 + 0 }

END {
    if (!NR)
        exit 1
    median = (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2
    low = value[low_rank(NR)]
    high = value[NR + 1 - low_rank(NR)]
    print shown(median), unit
    print (NR > 1 ? shown(low) " to " shown(high) : "")
    if (relation) {
        print relation, target, unit
        print (meets(median) ? "met" : "missed") (meets(low) != meets(high) ? "?" : "")
    }
}
