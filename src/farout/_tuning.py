"""Every tuned number of `auto`, with its reason. The row methods use the tail rule too.

Few of these are derived. Each is a judgement, and its comment says what it guards against or trades off, so run the
quality benchmark after changing one. "sd" is a robust standard deviation, and a "spread" is that of a residual.
"""

# --- The whole table ---
AUTO_SAMPLE_ROWS = 60_000  # Roles and limits are fitted on this many. More rows show more of a tail, and take longer.
TIME_SHARE = 0.25  # Of the chance of a false alarm, for spikes. What they get, limits and relations lose.
LEAST_GROUP_ROWS = 8  # A smaller group shows too little of its shape, so the whole table's fit judges it.
RELATIONS_SHARE = 0.5  # Of what is left, for relations. Limits get as much, so neither kind of error is favoured.
VOUCHING_WIDTH = 0.5  # Of a far value's distance from the median: a wider band is too vague to vouch for it.

# --- Roles ---
FLAG_ROWS, FLAG_SHARE = 2, 0.01  # The rarer of two values must be commoner than both, or it may be an error.
LEAST_ID_ROWS = 10  # Fewer whole numbers are often all different by chance.
ORDERED_ID_SPAN, SHUFFLED_ID_SPAN = 1.5, 1.01  # Times the rows. Order is evidence too, so it allows more gaps.
LONG_ID, LONG_ID_ROWS, LONG_ID_IQRS = 1e7, 20, 3  # Long ids are spread evenly, and even values span 2 IQRs.
FIRST_YEAR, RECENT_YEAR, LAST_YEAR = 1700, 1900, 2100  # Years lie within the ends, and reach recent times.
YEAR_TRIM = 0.05  # Ignored at each end, so that mistyped years neither hide the role nor stretch the span.
STRAY_FRACTIONS = 0.002  # A few mistyped fractions do not turn a count into a measurement.
CATEGORY_LEVELS, ROWS_PER_LEVEL = 20, 3  # A category has few levels, and they repeat.

# --- Codes for "missing" ---
MOST_CODES_PER_END = 4  # Codes come in short runs, such as -999 and -998.
LEAST_NINES, HUGE_CODE = 97, 1e29  # Smaller nines are ordinary values. Anything so huge is a fill value.
LEAST_ROUND_CODE = 100  # Negative tens are more often refunds than codes.
LEAST_VARIED_LEVELS = 10  # With fewer, as in ratings and small counts, 0, -1 and 9 are ordinary values.
CODE_GAP_STRETCH, CODE_GAP_STEPS = 0.5, 2.5  # A code's gap beats both the sparseness of a tail and the rounding step.
STRETCH_VALUES, STRETCH_SHARE = 5, 0.1  # That sparseness is measured on at least so many values, at most this share.
LEAST_SCALE_LEVELS, MOST_SCALE_LEVELS = 4, 11  # Consecutive answers. Fewer say little beside a negative number.
SCALE_END_SHARE = 0.04  # Of the answers. A rarer end is just a tail.
CLEAR_ZERO_SDS = 3.75  # In sds of the lower half of the rest. Nearer zeros may be real.
PILE, MINUS_ONE_LEVELS = 3, 3  # Beside 0 there is no gap, so -1 must be so many times the next few levels.
NINES_LEVELS, NINES_SHARE = 19, 0.5  # Where this share of the next levels ends in 9, as prices do, 999 is no code.
LEAST_PERIODS, PERIODIC_SHARE = 4, 0.75  # So many intervals, mostly equal, make zeros a schedule and not a code.
MOST_PERIODIC_ZEROS = 0.75  # Where zeros are the rule, it is the other values that recur.
OUT_OF_REACH, TAIL_SHARE = 10, 0.05  # No tail reaches so many times its last value, or the length of its outer share.
SHARED_CODE_COLUMNS = 3  # One round number in this many columns is no coincidence.

# --- Ties ---
POINT_MASS_SHARE, POINT_MASS_RATIO = 0.25, 3  # Of the column, and times any other count: dry days, not just the mode.
MANY_VALUES, CHANCE_TIES = 1_000, 0.1  # Among more values, this share of ties changes too little to be worth spreading.
WIDEST_TIE_STEPS = 2  # Ties are spread over no more rounding steps, so that a far repeated value stays far.

# --- The tail rule ---
LEAST_VALUES = 5  # Fewer leave too few spacings to extrapolate.
TAIL_KNOTS, LEAST_TAIL_RANKS = 10, 6  # Ranks whose spacings are fitted, and their least span. More see finer shapes.
# Tukey's g and h, from normal through log-normal to Pareto-like.
TAIL_G, TAIL_H = (1e-6, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.15, 1.5, 2), (0, 0.05, 0.12, 0.2, 0.3, 0.45)
WEIBULL_POWERS = (0.75, 1, 1.25, 1.5, 2, 2.7)  # Tails between the normal and the log-normal; 1 is the exponential.
G_PENALTY, H_PENALTY, POWER_PENALTY, NORMAL_BONUS = 2, 10, 1, 2.7  # A log prior: few values get a simple shape.
SHAPE_MISFIT = 0.1  # No real column fits a shape exactly, so none is trusted to better than this.
LEFT_OUT_SHARE, LEFT_OUT_ROOTS = 0.1, 0.5  # Of n and of its root. Leaving out more resists outliers, but sees less.
LEAST_LEFT_OUT, LEFT_OUT_FROM = 2, 12  # Two outliers must not hide each other, but a smaller column can spare only one.
REFIT_DIVISOR = 3  # The second fit leaves out one in so many of the first's, in case that accepted an outlier.
UNCERTAINTY_MARGIN = 0.15  # In sds of the log extrapolation. More gives fewer false alarms and more misses.
SMALL_SAMPLE_MARGIN = 6  # The same trade, for a fit on few spacings.
DECADE_MARGIN, MARGIN_FROM_CHANCE = 2, 0.025  # And for each tenfold smaller chance, which extrapolates farther.

# --- Far clusters and populations ---
CLUSTER_SHARE = 0.07  # A larger far cluster is a population. More finds bigger faults, and flags real minorities.
SMALL_CLUSTER_SHARE, SMALL_CLUSTER_SIZE = 0.25, 20  # In a small table, a handful of errors is a large share.
WIDE_GAP = 1.5  # The distance from the median jumps by this factor before a cluster. Less would cut up long tails.
GAP_EVIDENCE, GAP_CONTRAST = 6, 9  # About minus the log chance that a smooth tail has a gap so wide, or so unlike.
CONTRAST_GAP_SIZE, CONTRAST_SLACK = 1, 0.02  # Near ties in a cluster must not make any gap look wide.
POPULATION_GAP, POPULATION_NEAR = 2, 0.75  # Times the spreads beside it, of this share of the smaller side. Not a dip.
POPULATION_EDGES = 87  # Makes stretches of 1% of the values, so that a few strays in the gap do not hide it.

# --- A column's limits ---
USUAL_RANGE = (0.025, 0.975)  # The quantiles that a reason quotes as "most", which a few extremes cannot stretch.
SKEWED_ASYMMETRY, HEAVY_IQRS, FLAT_IQRS = 0.2, 3.8, 2.2  # Only name a shape. A normal usual range is even, 2.9 IQRs.
TINY_VALUES, TINY_REACH = 3, 200  # So few values show a size but no shape, so only this many times that size is far.
CONSTANT_REACH = 4  # Times the value of a nearly constant column, which has no spread to go by.
YEARS_BEFORE, SPANS_BEFORE = 100, 3  # Records thin out towards the past, so the larger of these is allowed.
YEARS_AFTER, SPANS_AFTER = 30, 0.75  # They stop at the present, so less is allowed after.
COMMON_ROWS, COMMON_SHARE = 5, 0.01  # A value that repeats so often is in regular use, and is no slip.
CATEGORY_SPANS, CATEGORY_STEPS = 0.6, 3  # Allowed past the levels in use, since a rare next level is no error.
CAP_RATIO, CAP_LEVELS = 5, 5  # A tail thins out, so an end with so many times the count of the next levels is a cap.
RARE_ZEROS = 0.02  # Zeros this rare stay in the relations, where an impossible one shows.
ZERO_GAP_STEPS = 4  # Commoner zeros are doubtful behind a gap of this many steps, which rounding does not explain.
FEW_VALUES = 25  # Fewer cannot show whether their tail is long, so they get the wider of plain and log limits.
SIGN_TRIM, FEW_SIGN_TRIM, LEAST_SIGN_TRIM = 0.01, 0.05, 2  # A few strays at the ends do not decide a column's sign.
LOG_VALUES, LOOSE_RATIO = 20, 4  # With so many values, a limit so many times nearer 0 than they are is tried on logs.
LOG_CHANCE_DIVISOR = 10  # The logs are a second test of the column, so they get less of the chance of a false alarm.

# --- Choosing partners ---
LEAST_RELATION_ROWS, ROWS_PER_PARTNER = 10, 10  # With fewer rows, a fit follows their noise.
FIT_CELLS, LEAST_FIT_ROWS, MOST_FIT_ROWS = 200_000, 1_500, 10_000  # Time against precision; wide tables use fewer rows.
MOST_PARTNERS = 4  # Each doubles the patterns of missing partners to fit. Saved models depend on it.
CANDIDATES = 10  # Shortlisted for each target. More find weaker partners, in cubic time.
LEAST_FIT = 0.45  # The R squared of a relation. A weaker one adds little to the column's own limits.
ROUGH_FIT = 0.7 * LEAST_FIT  # Enough before outliers are rejected, or with a partner missing: both lower the fit.
LEAST_GAIN, CHANCE_GAIN = 0.04, 12  # A partner must cut the variance by this share, and by more than chance: 12 / rows.
CANDIDATE_OVERLAP, CLOSE_OVERLAP = 0.5, 0.9  # Of the target's rows, since a partner's gaps take rows from the fit.
CLOSE_PARTNERS, CLOSE_CORRELATION = 2, 0.65  # Kept even if redundant: they stand in for a gap, and settle blame.
PARTIAL_ROWS_PER_COLUMN, PARTIAL_RIDGE = 5, 0.01  # Partial correlations need both for a stable inverse.
PARTIAL_WEIGHT = 1.5  # Lets partners that matter only together displace those that are merely correlated.
LOG_PREFERENCE = 0.05  # Logs win a near tie, since they show a value that is too small by a factor.
NAMED_SLOPE = 0.05  # Of the strongest slope. A weaker partner would only clutter a reason.

# --- Robust regression ---
SOFT_ROUNDS, HARD_ROUNDS = 3, 2  # Soft weights find the bulk; hard ones leave clean data with plain least squares.
CAUCHY_SDS = 2.4  # About the usual constant of Cauchy weights, for 95% efficiency on normal data.
REJECT_SDS, REJECT_ROWS = 4, 10  # Few normal rows lie beyond. Widened by 10 / rows, as a small sample's sd is noisy.
SPREAD_ROWS = 500  # Enough for a median that only sets weights.

# --- The band around a relation ---
BAND_GRID = 128  # Points at which a band is stored: smoothness against size. Saved models depend on it.
ROWS_PER_BIN, MOST_BINS, OVERALL_ROWS = 50, 12, 1_000  # Smaller bins follow a band more closely, and its noise too.
SPREAD_CHANGE, BIAS_CHANGE = 2.5, 4  # Over the root of a bin's rows. Smaller differences between bins may be chance.
SMOOTHED_BINS, BIN_SMOOTHING = 4, 0.25  # From so many bins, each neighbour gets this weight, which steadies a spread.
LEAST_SPREAD_SHARE = 0.3  # Of the typical spread, so that a bin that is tight by luck raises no false alarms.
CLIP_SDS, CLIP_QUANTILES = 3, (0.6, 0.9)  # Residuals are clipped at sds by the first, but never below the second.
CLIPPED_MEAN_TO_SD = 1.25  # About the root of pi / 2, which holds for normal residuals.
LEAST_REACH = 3  # In spreads. A nearer residual is ordinary, however light the tails.
FAR_SPREADS, FAR_SPREADS_PER_LOG = 3, 0.75  # Errors of all sizes pass for a heavy tail, so a few beyond this count.
FEW_BREAKS, FEW_BREAKS_SHARE = 3, 0.005  # How many those may be. More finds more errors, and flags true heavy tails.
PARTIAL_BREAKS_SHARE = 0.1  # If more of the rows that lack a partner are far, they are a kind of their own.
LEAST_BREAK = 0.1  # In the target's sds: less is immaterial. More where tails were overruled.
COMMON_BREAKS, COMMON_BREAKS_SHARE = 6, 0.005  # A relation that more rows break is only a tendency,
LEAST_COMMON_BREAK = 1.5  # so only a break of this many of the target's sds counts.

# --- Blame ---
MOST_BLAMED, SUSPECTS = 6, 4  # Cells in a row, and cells tried for each. Every trial costs a prediction.
SUSPECT_SPREADS, SUSPECT_SHARE = 3, 0.5  # A partner is a suspect only if it is this far off, and near the worst.
SECOND_BLAME_SCORE = 3  # Without a hidden cell, predictions are worse than they claim, so a second one needs more.
LIMIT_SDS = 4  # About how far a column's limit is from its median, which puts its scores on the residuals' scale.
SLIP_EVIDENCE = 5  # In squared sds: what it is worth that a cell is off by just a sign or a power of ten.
SLIP_SPREADS, SLIP_ROUNDING = 3, 1e-3  # A band that is a larger share of its value fits slips by luck.

# --- Spikes in time ---
SPIKE_NEIGHBOURS = 3  # On each side. More resist a run of bad values, fewer follow a curve.
LEAST_NEIGHBOURS = 3  # With fewer known, one bad neighbour moves their median. With more, the extremes can be spared.
LEAST_SERIES_ROWS, LEAST_SERIES_WINDOWS = 10, 7  # Fewer cannot show that a column is smooth.
SERIES_WINDOWS, SERIES_CELLS = 20_000, 500_000  # Sampled for the fit: time and memory against seeing more of the tail.
SMOOTH_RATIO = 0.75  # Neighbours must miss a value by less than this share of what the median does, or they add little.
NOISE_QUANTILE, LEAST_NOISE = 0.75, 0.01  # Both keep the noise above 0 where most neighbours are equal.
LEAST_SPIKE_REACH = 2  # Times the noise and roughness. A nearer value is ordinary, however light the tails.
LEAST_JUMP_SDS, LEAST_JUMP_NOISES = 0.3, 20  # A jump under this many sds is immaterial, unless it dwarfs the noise.

# --- Suggested causes. A wider range finds more of them, and more by luck. ---
REPAIR_SPREADS, LEAST_REPAIR_SDS = 2.5, 0.05  # A repair lands this near a prediction. An exact one allows for rounding.
REPAIR_MARGIN = 0.15  # Without a prediction, it lands at most this share of the usual range outside that range.
SPIKE_REPAIR_SHARE = 1 / 3  # A spike's repair lands within this share of the allowed jump.
NARROW_FOR_SIGNS, NARROW_FOR_TENS, NARROW_FOR_UNITS = (
    20,
    1.7,
    1.35,
)  # As high / low. Some power or factor would often fit a wider range.
UNUSUAL_FOR_CODES, UNUSUAL_FOR_UNITS = 2, 1.5  # Times the usual range's ends. Nearer values need no such cause.
COPY_DIGITS, UNLIKE_COPY_DIGITS = 5, 2  # Short numbers coincide too often, above all in columns of like range.
SLIP_POWERS, UNIT_POWERS = 2, 9  # A point slips by a place or two. Prefixes, from kilo to giga, explain more.

MOST_KNOTS, LEAST_KNOT_ROWS, FINE_KNOT_ROWS = 256, 3, 5
END_ROUGHNESS = 2
ROUGHNESS = 0.3
BACKFITS = 2
PAIR_SPREAD = 1.3
TERM_COST = 1.03
EXACT_LOSS = 1e-4
LEAST_TERM_GAIN, LEAST_FIRST_GAIN, CHANCE_TERM_GAIN = 0.06, 0.08, 5
LOSS_QUANTILE = 0.95
CURVE_CANDIDATES, TRIED_PARTNERS, FINER_CANDIDATES, TRIED_GROUPINGS = 6, 2, 12, 3
PROMISING_GAIN = 0.05
TAMED_SHARE = 0.01
GROUP_SPREAD_QUANTILE, LEAST_BORROWED_ROWS = 0.8, 4
BEYOND_MOST = 2.7
MOST_GROUPINGS, GROUPED_SHARE = 48, 0.35
RUN_ROWS = 12
NEARBY_OFFSETS = (-2, -1, 1, 2)
SMOOTH_STEPS = 0.8
ALIKE_ROWS, POPULATION_SHARE, POPULATION_ROWS = 4, 0.01, 5
FAR_GROUP_SHARE, FAR_GROUP_CHANCE, POPULATION_ROOM = 1 / 3, 0.01, 1.5
REPEATING_ROWS, TIGHT_ROWS, TIGHT_SPREAD, TAIL_STEP, THINNING, UNIT_SLACK = 8, 20, 0.15, 2, 0.3, 0.1
LEAST_ORDERED_ROWS = 20
FLOOR_VALUES, FLOOR_RANKS, FLOOR_SPACINGS, FEW_STRAYS = 50, 12, 7, 3
REPEATING_SHARE = 0.003
ROUNDING_SPREAD = 0.35
WIDE_ID, PREFIXED_ID, PREFIX_SHARE = 1e10, 1e8, 0.001
ORDER_ROWS, STRIDE_SHARE, LEAST_ROUNDS = 3_000, 0.5, 6
ROUNDED_SHARE = 0.7
GROSS_SPANS = 20
SCATTER_SDS, SCATTER_DISTANCE, MOST_SCATTERED, SCATTER_SPREAD = 6, 15, 0.3, 0.4
LEAST_FAR_GROUP = 3
SUSPECT_SCORE = 0.5
SCATTER_SHOULDER = 0.25
SPREAD_DOUBT = 5
HANDFUL, WIDER_GAP = 4, 3
GROUP_ROWS = 16
NARROW_FOR_DIGITS = 1.1
