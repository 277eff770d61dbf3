framework: [cloudformation]
file: [infra/template.yaml, infra/member.yaml]
skip-download: true
quiet: true
compact: true
skip-check:
  # The queues are encrypted with SQS's own keys. This check wants the aws/sqs key, which EventBridge and SNS cannot
  # send with.
  - CKV_AWS_27
  # Reserved concurrency fails in accounts with a small quota. The queues' triggers have MaximumConcurrency instead.
  - CKV_AWS_115
  # The queues have their own dead-letter queues, and the sweep retries what notify misses. The gate's events hold
  # response URLs, which are secrets and must not be left in a queue.
  - CKV_AWS_116
  # The functions call only AWS's public endpoints, so a VPC would add a NAT gateway and protect nothing.
  - CKV_AWS_117
  # Tables, logs and variables are encrypted under AWS's keys. Neither logs nor variables hold a secret,
  # and a customer key would have to be granted to every client.
  - CKV_AWS_119
  - CKV_AWS_158
  - CKV_AWS_173
