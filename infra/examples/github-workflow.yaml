name: Deploy
on:
  push:
    branches: [main]

permissions:
  id-token: write
  contents: read

jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
      # From another repository: OWNER/deploywatch/infra/github-action@COMMIT
      - uses: ./infra/github-action
        with:
          install-only: true
      - uses: aws-actions/configure-aws-credentials@8df5847569e6427dd6c4fb1cf565c83acfa8afa7 # v6.0.0
        with:
          role-to-assume: arn:aws:iam::111122223333:role/deploy
          aws-region: us-east-1
          # The credentials must outlast the wait. They last an hour by default, and at most the role's MaxSessionDuration.
          role-duration-seconds: 14400
      - id: pack
        uses: ./infra/github-action
        with:
          max-failed: 1%
          run: >-
            aws configservice put-organization-conformance-pack
            --organization-conformance-pack-name cis --template-s3-uri s3://packs/cis.yaml
      - run: echo "The pack is $STATE"
        env:
          STATE: ${{ steps.pack.outputs.state }}
