"""The default method: codes and roles first, then limits, relations and spikes, all by one tail rule."""
