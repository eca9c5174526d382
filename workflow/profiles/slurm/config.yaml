# ./reproduce --profile slurm
# Each rule states its memory and run time. Add your site's account and partition with
#   --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 50
latency-wait: 60
