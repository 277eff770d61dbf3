framework: [cloudformation]
file: [infra/template.yaml, infra/member.yaml]
skip-download: true
quiet: true
compact: true
skip-check:
  # The queues are encrypted, with SQS's own keys. EventBridge and SNS cannot send under the aws/sqs key that this wants.
  - CKV_AWS_27
  # Reserved concurrency fails in accounts with a small quota. The queues' triggers have MaximumConcurrency instead.
  - CKV_AWS_115
  # The queues have dead letters of their own, and the sweep retries what notify misses. A gate's event holds a
  # response URL, which must not be left in a queue.
  - CKV_AWS_116
  # The functions call only AWS's public endpoints, so a VPC would add a NAT gateway and protect nothing.
  - CKV_AWS_117
  # Tables, logs and variables are encrypted under keys that AWS manages. Neither logs nor variables hold a secret,
  # and a customer key would have to be granted to every client.
  - CKV_AWS_119
  - CKV_AWS_158
  - CKV_AWS_173
