# A workflow that releases only while the payments team's SLOs have budget in every cluster.
# To release an urgent fix anyway, start it by hand and give a reason.
name: release
on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      override:
        description: Why this release must go ahead without error budget
        required: false
jobs:
  gate:
    # The runner needs kubectl, kubectl-slo, a kubeconfig, and a way to the ruler.
    runs-on: self-hosted
    steps:
      - name: Check the error budget
        env:
          NAMESPACE: shop
          REASON: ${{ inputs.override }}
        run: kubectl slo gate -n "$NAMESPACE" -l team=payments --fleet --min-budget 10 ${REASON:+--override "$REASON"}
  release:
    needs: gate
    runs-on: self-hosted
    steps:
      - run: echo "Release here."
