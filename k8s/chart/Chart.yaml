apiVersion: v2
name: cluster-health
description: Serves daily availability from a metrics store to a status page
home: https://github.com/cluster-health/cluster-health
version: 0.6.0
# The -0 admits versions such as 1.30.2-eks-1234.
kubeVersion: ">=1.30.0-0"
