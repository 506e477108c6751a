"""Terminal text, plots and HTML, all drawn from one Result. Views detect nothing."""
