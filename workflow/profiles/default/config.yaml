cores: all
show-failed-logs: true
# The default scheduler starts an integer-programming solver for every choice of jobs.
scheduler: greedy
