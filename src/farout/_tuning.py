"""Every tuned number of `auto`, with its reason. The row methods use the tail rule too.

Few of these are derived. Each is a judgement, and its comment says what it guards against or trades off, so run the
quality benchmark after changing one. "sd" is a robust standard deviation, and a "spread" is that of a residual.
"""

# --- The whole table ---
AUTO_SAMPLE_ROWS = 60_000  # Roles and limits are fitted on this many. More rows show more of a tail, and take longer.
TIME_SHARE = 0.25  # Of the chance of a false alarm, for series. What they get, limits and relations lose.
FEW_ROWS = 12  # In a shorter table the tail rule can spare only one value, so "Nothing stands out" says little.
RUN_ROWS = 12  # A sample is drawn in runs of this many rows, so that triplicates and the lines of an order meet in it.
GROUP_ROWS = 16  # A group with fewer rows in the sample gets up to this many more, which is enough for its median.
RELATIONS_SHARE = 0.5  # Of what is left, for relations. Limits get as much, so neither kind of error is favoured.
VOUCHING_WIDTH = 0.5  # Of a far value's distance from the median: a wider band is too vague to vouch for it.

# --- Roles ---
FLAG_ROWS, FLAG_SHARE = 2, 0.01  # The rarer of two values must be commoner than both, or it may be an error.
LEAST_ID_ROWS = 10  # Fewer whole numbers are often all different by chance.
ORDERED_ID_SPAN, SHUFFLED_ID_SPAN = 1.5, 1.01  # Times the rows. Order is evidence too, so it allows more gaps.
LONG_ID, LONG_ID_ROWS, LONG_ID_IQRS = 1e7, 20, 3  # Long ids are spread evenly, and even values span 2 IQRs.
WIDE_ID = 1e10  # Amounts this large differ in length, and phone or card numbers do not.
PREFIXED_ID, PREFIX_SHARE = 1e8, 0.001  # Shorter ones must also share their first digits, as an area code makes them.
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

# --- Far clusters ---
CLUSTER_SHARE = 0.07  # A larger far cluster is a population. More finds bigger faults, and flags real minorities.
SMALL_CLUSTER_SHARE, SMALL_CLUSTER_SIZE = 0.25, 20  # In a small table, a handful of errors is a large share.
WIDE_GAP = 1.5  # The distance from the median jumps by this factor before a cluster. Less would cut up long tails.
HANDFUL, WIDER_GAP = 4, 3  # Past CLUSTER_SHARE and a handful, a minority is likelier than errors, so the gap is wider.
GAP_EVIDENCE, GAP_CONTRAST = 6, 9  # About minus the log chance that a smooth tail has a gap so wide, or so unlike.
CONTRAST_GAP_SIZE, CONTRAST_SLACK = 1, 0.02  # Near ties in a cluster must not make any gap look wide.
POPULATION_GAP, POPULATION_NEAR = 2, 0.75  # Times the spreads beside it, of this share of the smaller side. Not a dip.
POPULATION_EDGES = 87  # Makes stretches of 1% of the values, so that a few strays in the gap do not hide it.

# --- Populations: far values that are too many and too alike to be errors ---
POPULATION_SHARE, POPULATION_ROWS = 0.01, 5  # Errors of one kind are seldom commoner.
FEW_STRAYS = 3  # So many may be errors in a column of any length.
POPULATION_ROOM = 1.5  # Times its distance from the median. The limit leaves room for members that were not sampled.
FAR_GROUP_SHARE, LEAST_FAR_GROUP = 1 / 3, 3  # A group with so many far rows holds them as a matter of course,
FAR_GROUP_CHANCE = 0.01  # if errors would seldom fall into one group like that, whichever grouping is tried.
ALIKE_ROWS = 4  # One far value on this many rows is no slip,
REPEATING_ROWS, REPEATING_SHARE = 8, 0.003  # and such values are a population from this many rows on.
TIGHT_ROWS, TIGHT_SPREAD = 20, 0.15  # So many far values, with an IQR of this share of their distance, are a tier,
UNIT_SLACK = 0.1  # unless they are this near (in decades) a power of ten from the rest, as another unit would be.
TAIL_STEP = 2  # Far values that start within this factor of the others carry on from them,
THINNING = 0.3  # and are a tail if their nearer half takes up under this share of their range.

# --- Errors strewn over a column. They are too many for the tail rule, which would take them for the tail. ---
SCATTER_SDS, SCATTER_DISTANCE = 6, 15  # The core ends at the first, and most of them lie beyond the second.
MOST_SCATTERED = 0.3  # With more, the median and the MAD no longer describe the core.
SCATTER_SPREAD = 0.4  # Their IQR over their distance. Anything tighter is a cluster.
SCATTER_SHOULDER = 0.25  # Few may lie near the core's edge, where a skewed column has many.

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
GROSS_SPANS = 20  # Among a few values, one that lies this many times the span of the others away is gross.
FLOOR_VALUES, FLOOR_RANKS = 50, 12  # Needed to see that a column ends at 0, and its lowest values that show how.
FLOOR_SPACINGS = 7  # An exponential tail goes this many spacings on once in a thousand columns.

# --- Finding a column's context ---
MOST_GROUPINGS = 48  # Columns that are tried as groups. The search takes time in proportion.
GROUPED_SHARE = 0.35  # Of the rows must repeat another's value. Pairs make it a half.
ROWS_PER_AMOUNT = 10  # An amount with few levels may group the rows if each level has this many on average.
LOSS_QUANTILE = 0.95  # Larger residuals are clipped, so that a term is not chosen for explaining the errors.
LEAST_FIRST_GAIN, LEAST_TERM_GAIN = 0.08, 0.06  # A term must cut the loss by this share,
CHANCE_TERM_GAIN = 5  # and by this over the rows besides, which the best of many useless terms does by chance.
TERM_COST = 1.03  # Of two near equal recipes the simpler wins, since it is easier to explain.
EXACT_LOSS = 1e-4  # In sds. A fit this close is an identity, and what is left is rounding.
IDENTITY_LOSS, TELLING_LOSS = 0.01, 0.2  # Beside a fit this close, groups or neighbours this telling judge as well,
SECOND_OPINION_SLACK = 1.5  # but with this much more reach, since the column is then tested twice.
PROMISING_GAIN, TAMED_SHARE = 0.05, 0.01  # A quick look, with these ends clipped, must explain this much to be fitted.
# At each step: partners looked at for a curve, and second columns for a grouping. Then those fitted in earnest.
CURVE_CANDIDATES, FINER_CANDIDATES, TRIED_PARTNERS, TRIED_GROUPINGS = 6, 12, 2, 2
BACKFITS = 2  # Rounds in which each group or curve is fitted to what the others leave. A third changes little.

# --- Groups ---
PAIR_SPREAD = 1.3  # A group of two has one row for its level, whose own noise widens the other's residual.
STRANGE_SDS = 4  # In a pair, a value this far from the column's middle is the one to doubt.
GROUP_SPREAD_QUANTILE = 0.8  # Of a group's residuals. A median would miss that some groups have long tails.
LEAST_BORROWED_ROWS = 4  # The usual spread always weighs as much as this many of a group's own rows.
SPREAD_DOUBT = 5  # Over the rows behind a spread: added to it, since among many groups some are tight by luck.

# --- Curves and neighbouring rows ---
FINE_KNOT_ROWS, LEAST_KNOT_ROWS = 5, 3  # Rows between the knots of the finer curve. Under 3, an error sets its knot.
MEMORY_SHARE = 0.25  # A curve along a column with so few distinct values could learn them by heart,
FEW_KNOTS, MOST_BEND = 8, 0.5  # so with more knots, its bends must be under this share of its rises and falls.
MOST_KNOTS = 256  # Bounds a model's size.
ROUGHNESS = 0.3  # This share of a curve's bend, or of the range of the neighbours, widens the band there.
END_ROUGHNESS = 2  # Past its outer knots a curve is a guess, and may be off by this many times what it adds.
NEARBY_OFFSETS = (-2, -1, 1, 2)  # The median of four rows survives an error in one of them.
LEAST_ORDERED_ROWS, ORDER_ROWS = 20, 3_000  # Needed to tell that the order of the rows means something, and looked at.
SMOOTH_STEPS = 0.8  # Steps between neighbours must be under this share of those between shuffled rows.
STRIDE_SHARE, LEAST_ROUNDS = 0.5, 6  # In a panel, this share of a column's values return at one distance, so often.

# --- Choosing partners ---
LEAST_RELATION_ROWS, ROWS_PER_PARTNER = 10, 10  # With fewer rows, a fit follows their noise.
FIT_CELLS, LEAST_FIT_ROWS, MOST_FIT_ROWS = 200_000, 1_500, 10_000  # Time against precision; wide tables use fewer rows.
MOST_PARTNERS = 4  # Each doubles the patterns of missing partners to fit. Saved models depend on it.
CANDIDATES = 10  # Shortlisted for each target. More find weaker partners, in cubic time.
ROUGH_FIT = 0.315  # The least R squared of partners that are tried together, or that are left when one is missing.
LEAST_GAIN, CHANCE_GAIN = 0.04, 12  # A partner must cut the variance by this share, and by more than chance: 12 / rows.
CANDIDATE_OVERLAP, CLOSE_OVERLAP = 0.5, 0.9  # Of the target's rows, since a partner's gaps take rows from the fit.
CLOSE_PARTNERS, CLOSE_CORRELATION = 2, 0.65  # Kept even if redundant: they stand in for a gap, and settle blame.
PARTIAL_ROWS_PER_COLUMN, PARTIAL_RIDGE = 5, 0.01  # Partial correlations need both for a stable inverse.
PARTIAL_WEIGHT = 1.5  # Lets partners that matter only together displace those that are merely correlated.
LOG_PREFERENCE = 0.12  # Logs win a near tie, since they show a value that is too small by a factor.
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
FAR_SPREADS, FAR_SPREADS_PER_LOG = 3, 0.75  # Errors of all sizes pass for a heavy tail, so a residual past this counts
BEYOND_MOST = 2.6  # if it is also this many times the largest residual that is left
FEW_BREAKS, FEW_BREAKS_SHARE = 3, 0.01  # without so many. More finds more errors, and flags true heavy tails.
ROUNDED_SHARE, ROUNDING_SPREAD = 0.7, 0.35  # Where so few values are distinct, no spread is under this many steps.
PARTIAL_BREAKS_SHARE = 0.1  # If more of the rows that lack a partner are far, they are a kind of their own.
LEAST_BREAK = 0.1  # In the target's sds. A smaller break is immaterial, however exact the relation.
COMMON_BREAKS, COMMON_BREAKS_SHARE = 6, 0.005  # A relation that more rows break is only a tendency,
LEAST_COMMON_BREAK = 1.5  # so only a break of this many of the target's sds counts.

# --- Blame ---
MOST_BLAMED, SUSPECTS = 6, 4  # Cells in a row, and cells tried for each. Every trial costs a prediction.
SUSPECT_SCORE, SUSPECT_SHARE = 0.5, 0.5  # A partner is a suspect if it is half way to its limit, and near the worst.
SECOND_BLAME_SCORE = 3  # Without a hidden cell, predictions are worse than they claim, so a second one needs more.
LIMIT_SDS = 4  # About how far a column's limit is from its median, which puts its scores on the residuals' scale.
SLIP_EVIDENCE = 5  # In squared sds: what it is worth that a cell is off by just a sign or a power of ten.
SLIP_SPREADS, SLIP_ROUNDING = 3, 1e-3  # A band that is a larger share of its value fits slips by luck.

# --- Series: finding them ---
# These bound the time that looking takes: the columns of dates, and those of labels and of numbers that may name a
# series; how many of those are tried alone, in pairs and in threes; and the rows looked at, usually and at most.
TRIED_TIMES, TRIED_SERIES_NAMES, COMBINED_SERIES_NAMES = 3, 12, (24, 8, 5)
ORDER_SAMPLE_ROWS, MOST_ORDER_ROWS = 40_000, 600_000
# A change of clocks, or a row sent twice, repeats a few times within a series. More pass if no label explains them.
MOST_REPEATED_TIMES, MOST_UNEXPLAINED_REPEATS = 0.02, 0.15
LEAST_UNALIGNED_ROWS = 30  # For each of several series that do not share their times.
MOST_EXTRA_ROWS = 0.04  # The share that comes within half the usual wait, in series that a label tells apart.
REGULAR_WAITS = 3  # The upper quartile of the waits over the lower. For rows that come at random it is 4.8.
# Two series are related if their noise correlates by this, and in sds.
LEAST_SHARED_NOISE, CHANCE_SHARED_NOISE = 0.1, 3
EXPLAINED_SHARE = 0.5  # A series vouches for a cell if it leaves less than this share of another check's surprise.
PRECISE_RELATION = 4  # But not against a relation whose reach to one side fits so many times into the series' band.

# --- Series: their scale and seasons ---
LEAST_SERIES_LEVELS = 8  # A column with fewer values, such as a state or a rating, is no series.
LEAST_SERIES_ROWS = 10  # Fewer cannot show how far a series strays.
SERIES_FIT_ROWS = 200_000  # The latest rows of a series that its pattern is fitted on. By the minute, that is 20 weeks.
SERIES_LOSS_QUANTILE = 0.97  # Larger residuals are clipped, so that events do not widen the band.
PLAIN_PREFERENCE = 0.005  # In a near tie the plain scale wins, where a dip and a spike of one size count alike.
LOG_KNEE, KNEE_STEPS = 0.05, 15  # Of the low levels, and in rounding steps. A log makes too much of anything smaller.
SPARSEST = 1.5  # A series spans at most this many steps for each of its rows, as one without weekends does.
LEAST_CYCLES = 3  # With fewer, one event would set a season's median.
DAY_BINS, WEEK_BINS = 1_440, 168  # A job may run at one minute of each day. A week has too few cycles for such detail.
SEASON_GAIN = 0.06  # A season must cut the residuals by this share, beyond what fitting it does by chance.
PERIOD_CLIMB, PERIOD_LIKENESS = 0.4, 0.25  # At a period, the autocorrelation climbs back by so much, to at least this.
CLOCK_CHANGE_COST = 2  # Moving the clock must save the misfit of this many usual days.
MOST_ODD_DAYS = 0.12  # Of the rows. Two paydays a month are under a tenth, and so is one month in twelve.
ODD_DAY_SIZES = 4  # A payday or a holiday is this many typical residuals off, two times in three.
# Neighbours must miss a value by less than this share of what the median does, or they add nothing.
MEMORY_RATIO = 0.95
MOST_AT_REST, MANY_MOVES = 0.4, 2_000  # With more rows at its median and fewer off it, its column judges its spikes.
# Unless its neighbours miss a value by less than this share of what its median does, as by day and night.
REST_RATIO = 0.75

# --- Series: their band ---
RUN_HALVES = (7, 60)  # Rows on either side in the windows. A longer run shows only by the steps at its ends.
SMOOTHING_DIVISOR, MOST_SMOOTHING = 20, 2  # In wide windows, a median over so many rows a side takes out the noise.
SPREAD_PARTS, PART_BORROWED_ROWS = 24, 15  # Parts of a season with a spread of their own, and the weight of the usual.
END_SPREAD = 1.3  # The first and last row are extrapolated, and so less sure.
GAP_STEPS = 5  # Across a longer wait, a series may have gone anywhere.
# Needed for a quantile of their maxima, and the margin if they are then short.
LEAST_STRETCHES, SHORT_STRETCH = 20, 0.3
# The stretches that events may spoil: one for this share of the rows, or this many, but at most this share of them.
EVENT_SHARE, FEW_EVENTS, MOST_SPOILED = 0.002, 16, 0.2
# One side's maximum is noisy, so it is kept to this share of the other's, and a spread.
SIDE_SHARE, LEAST_USUAL = 0.7, 1
# Times that maximum. Less finds more events, and more that nobody minds.
SERIES_REACH, SERIES_REACH_PER_LOG = 1.3, 0.17
SERIES_DOUBT, RIVAL_DOUBT = 24, 0.2  # Added over the rows, and more for each factor of e in the number of series.
LEVEL_ROOM, TREND_ROOM = 0.25, 2  # A level may pass its old range by this share, and by this many times its trend.
WANDER_ROOM = 4  # Scales the range of a random walk around its trend to how far it may yet move.
SERIES_ALPHA = 0.05  # The chance of a false alarm that these figures are set for.
LEAST_STEPS = 3  # A value within so many rounding steps of its level is ordinary.

# --- Series: their events ---
RUN_EDGE_SCORE, RUN_EDGE_SHARE = 0.6, 0.3  # A run reaches as far as its rows score this, and this share of its height.
ABRUPT_SHARE = 0.25  # Of its first and last residual must come in one step, or it is a hump in the level.
LARGE_RUN_SHARE, BOX_SHARE = 0.002, 0.5  # A run of this share of the rows needs steps of this share of its height.
LONGEST_RUN, LONGEST_RUN_SHARE = 3_000, 0.15  # In rows, and of the series. Anything longer is a new level.
LEAST_RUN_ROWS = 3  # In a series without memory, fewer far values in a row happen by chance.
JUMP_SHARE = 0.7  # And those steps must be this share of what the band allows a step.
# A run at either end of a series is a new level if it has more rows than this, and more days or more of the rows.
MOST_END_ROWS, END_DAYS, MOST_END_SHARE = 14, 2, 0.1
CARRIED_SCORE = 0.5  # Against the level of the other rows, a row of an event must still score this much.
LEAST_SWITCHES, STATE_SHARE = 8, 0.05  # Lasting steps that make switching a habit, and the rows that make a state.
MOST_ASLEEP = 0.75  # With more of its rows at zero, it is an event when a series moves at all.
ROWS_BETWEEN = 2  # Flagged rows with so few between them are one event.
LEAST_STUCK_ROWS, STUCK_CHANCE = 4, 1e-4  # Repeats of a value, and the chance of so many anywhere in the series.
MOST_STUCK_RUNS, STUCK_RATIO = 4, 3  # It must be this many times as long as the series' fourth longest other repeat,
MOST_STUCK_SHARE = 0.25  # and under this share of the series, or standing still is what the series does.
MOST_REPEATS, MOST_RESTS = 0.3, 0.2  # More rows that repeat, or more of the repeats at one value, are a habit.
METER_FALLS, LEAST_RISES = 0.02, 20  # A running total has at most so many falls for each rise, and this many rises.
UNEVEN_METER = 12  # The rate that passes over the usual one. At a steady rate it is little over METER_JUMP.
FEW_READINGS = 3  # So many may be out of order without a jump at their other end.
DUE_SHARE = 0.2  # Where the seasons imply less than this share of the mean, a zero is due.
OUTAGE_SHARE = 0.2  # Of a stretch at zero must be far below its band. The rest may be its nights.
METER_JUMP = 5  # Times nearly its highest rate, a meter has jumped.
CHANGE_ROWS, CHANGE_RATIO = 6, 8  # A level changes within so many rows, by this many times its usual drift over them.
LONG_GAP_STEPS, LONG_GAP_RATIO = 10, 3  # A gap gets a note from so many steps, and times the fourth longest gap.

# --- Suggested causes. A wider range finds more of them, and more by luck. ---
REPAIR_SPREADS, LEAST_REPAIR_SDS = 2.5, 0.05  # A repair lands this near a prediction. An exact one allows for rounding.
REPAIR_MARGIN = 0.15  # Without a prediction, it lands at most this share of the usual range outside that range.
SPIKE_REPAIR_SHARE = 1 / 3  # A spike's repair lands within this share of the allowed jump.
# The widest range, as high / low, that each kind of repair may land in. In a wider one, some repair often fits by luck.
NARROW_FOR_SIGNS, NARROW_FOR_TENS, NARROW_FOR_UNITS, NARROW_FOR_DIGITS = 20, 1.7, 1.35, 1.1
SWAP_WIDTHS = 3  # Swapped digits must also move a value by this many such ranges, or a small step would often do.
UNUSUAL_FOR_CODES, UNUSUAL_FOR_UNITS = 2, 1.5  # Times the usual range's ends. Nearer values need no such cause.
COPY_DIGITS, UNLIKE_COPY_DIGITS = 5, 2  # Short numbers coincide too often, above all in columns of like range.
SLIP_POWERS, UNIT_POWERS = 2, 9  # A point slips by a place or two. Prefixes, from kilo to giga, explain more.

# --- Misspellings ---
# A label on n rows is rare beside one on this many times n squared: 1 beside 5, 2 beside 20, 10 beside 500. Slips
# seldom repeat, so the more often a spelling occurs, the more it takes to doubt it.
RARE_RATIO = 5
# With more rare labels than this share of all labels, a column is an open list, such as of surnames. There a label
# often lies one letter from another by chance, so only the slips that seldom make a real word count.
OPEN_LIST_SHARE = 0.3
OPEN_LIST_LABELS = 8
# Where this share of the common labels are one letter from each other, they are codes, and a near miss means nothing.
CROWDED_SHARE = 0.3
CROWDED_LABELS = 4
# Shorter labels are one letter from many real words (Iran, Iraq). Swapped and doubled letters are safe a bit sooner.
LEAST_LETTERS = 5
LEAST_LETTERS_FOR_SLIPS = 4
# A word of capitals up to this long is a code or a grade (AA, USD).
CODE_LETTERS = 3
# The work on a label grows with the square of its length. Longer ones are compared only for case and spacing.
MOST_CHARACTERS = 200
# These bound the time and a model's size: the common labels of a column, and those compared for each dropped letter.
MOST_COMMON_LABELS = 5_000
MOST_ALIKE = 4

# --- Dependencies between labels ---
# Pairs of columns are screened on this many rows, in runs of this many. In runs, the rows of one key meet even in a
# long sorted table.
SCREEN_ROWS, SCREEN_RUN_ROWS = 10_000, 100
# These bound the time: the columns screened on each side, the pairs counted exactly, and the distinct pairs of values.
MOST_SCREENED_COLUMNS = 60
MOST_SCREENED_NUMBERS = 200
MOST_DEPENDENCIES = 60
MOST_VALUE_PAIRS = 200_000
# A pair passes the screen if rows with one key disagree at most this share as often as any two rows do.
SCREEN_RATIO = 0.8
# A dependency that more than this share of the rows break is only a tendency. One break is allowed in any table.
MOST_BREAKS_SHARE = 0.02
# Without the dependency, this many times more rows would differ from their key's usual label.
LEAST_LIFT = 5
# Two or three rows that differ alike may be a second Portland, unless this many times their square agree.
REPEATED_BREAK_RATIO = 200
# A key needs this many rows that agree before another can be said to differ.
LEAST_AGREEING = 2
# Where it does not hold for all keys, a key is firm if at most one of its rows differs where this many would by
# chance. The firm keys must have this share of the rows.
FIRM_DIFFERENCES, FIRM_SHARE = 20, 0.2
# A table is a panel if this share of the keys, and this many, have the same number of rows.
PANEL_SHARE, PANEL_KEYS = 0.5, 2

# --- Dates ---
LEAST_DATES = 10
# A date is far beyond a gap as long as the span of the rest, times 1 + this / their number: few dates leave wide gaps.
GAP_DOUBT = 30
# The gap must also be nine months, which a slipped year leaves beside a quarter's dates. Beside a shorter span, this
# many spans do, if they make a month.
LEAST_GAP_DAYS, SHORT_SPANS, LEAST_SHORT_GAP_DAYS = 270, 20, 31
# Records stop at the present, so after the last of them this share of the span is gap enough.
LATE_GAP_SPANS = 0.4
# One far day on this many rows is a placeholder, such as 1900-01-01. No day weighs more in finding the middle.
PLACEHOLDER_ROWS = 4
# Far dates that lie together are a period of their own from this share of the rows on.
PERIOD_SHARE = 0.02
# Time moves on, so a model lets new dates run this far past those that it was fitted on.
FUTURE_DAYS = 3_650
MOST_ORDERED_COLUMNS = 12
# An order between two columns needs this many rows in which they differ, and at most this share against it.
LEAST_DIFFERING_DATES = 20
MOST_REVERSED_SHARE = 0.02
# Paired at random, the two columns must break it this many times as often, or else they merely overlap at their ends.
LEAST_ORDER_LIFT = 5

# --- Problems of a whole table ---
MOSTLY, PROBLEM_GAIN = 0.5, 0.3  # Over this share of the rows must have a fault, and this much more than before.
PROBLEM_EVIDENCE = 8  # As minus the log of a bound on its chance: under 1 in 3,000 for each column.
SCALE_DRIFT, SERIES_DRIFT = 1.5, 8  # Miles are 1.6 kilometres. A series has trends and seasons, and its own check.
LEAST_ROWS_FOR_LEVELS = 30  # In fewer, a column may well have only two values by chance.
REPEAT_RATIO = 3  # Rows must repeat this many times as often as they did, or would by chance.
