"""Series in time: their seasons, their level, and the events that depart from those."""
