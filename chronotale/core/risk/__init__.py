"""Risk from coded events: TALE-EHR (Yu et al. 2025), its tasks, its training and its report."""
