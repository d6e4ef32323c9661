# A tag such as v1.2.3 publishes the packages and kubectl-slo.
#
# Set the variable REGISTRY (as in registry.example.org/team), and the secrets
# REGISTRY_USER and REGISTRY_TOKEN.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    env:
      REGISTRY: ${{ vars.REGISTRY }}
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          # The go command takes the version from the tag.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
      - run: make package
      - name: Build kubectl-slo
        run: |
          for platform in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64; do
            export GOOS="${platform%/*}" GOARCH="${platform#*/}" CGO_ENABLED=0
            folder=".work/release/$GOOS-$GOARCH"
            go build -trimpath -ldflags='-s -w' -o "$folder/" ./cmd/kubectl-slo
            cp LICENSE "$folder"
            tar -czf "dist/kubectl-slo-$GOOS-$GOARCH.tar.gz" -C "$folder" .
          done
          cp cluster/runtime.yaml dist
          cd dist && sha256sum -- *.tar.gz *.xpkg runtime.yaml > checksums.txt
      - name: Push the packages
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN }}
        run: |
          printenv REGISTRY_TOKEN | docker login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin
          make push
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$VERSION" --generate-notes dist/*
