"""The tuned numbers of the checks on labels and dates, each with its reason."""

# Misspellings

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

# Dependencies

# Pairs of columns are screened on this many runs of this many rows. In runs, the rows of one key meet even in a long
# sorted table.
SCREEN_RUNS, SCREEN_RUN_ROWS = 100, 100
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
# A key needs this many rows that agree before another can be said to differ.
LEAST_AGREEING = 2
# Where it does not hold for all keys, a key is firm if at most one of its rows differs where this many would by
# chance. The firm keys must have this share of the rows.
FIRM_DIFFERENCES, FIRM_SHARE = 20, 0.2
# A table is a panel if this share of the keys, and this many, have the same number of rows.
PANEL_SHARE, PANEL_KEYS = 0.5, 2

# Dates

LEAST_DATES = 10
# A date is far beyond a gap as long as the span of the rest, times 1 + this / their number: few dates leave wide gaps.
GAP_DOUBT = 30
# The gap must also be nine months, which a slipped year leaves beside a quarter's dates. Beside a shorter span, this
# many spans do, if they make a month.
LEAST_GAP_DAYS, SHORT_SPANS, LEAST_SHORT_GAP_DAYS = 270, 20, 31
# One far day on this many rows is a placeholder, such as 1900-01-01. No day weighs more in finding the middle.
PLACEHOLDER_ROWS = 4
# Far dates that lie together are a period of their own from this share of the rows on.
PERIOD_SHARE = 0.02
# Time moves on, so a model lets new dates run this far past those that it was fitted on.
FUTURE_DAYS = 3_650
MOST_ORDERED_COLUMNS = 12
# An order between two columns needs this many rows in which they differ, and at most this share against it.
LEAST_ORDERED_ROWS = 20
MOST_REVERSED_SHARE = 0.02
# Paired at random, the two columns must break it this many times as often, or else they merely overlap at their ends.
LEAST_ORDER_LIFT = 5
