# Four shards of one load. Raise capacity before it with `ddbload boost`, and run `ddbload restore` after it.
apiVersion: batch/v1
kind: Job
metadata:
  name: load-orders
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 5
  podFailurePolicy:
    rules:
      # A refusal (2) or rejected rows (3) would only come again.
      - action: FailIndex
        onExitCodes: { operator: In, values: [2, 3] }
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: ddbload
      containers:
        - name: load
          image: ddbload
          args:
            [
              "load",
              "s3://dumps/orders/",
              "--table",
              "orders",
              "--types",
              "qty=N",
              "--shard",
              "auto/4",
              "--resume",
              "--state-dir",
              "s3://dumps/state/",
              "--workers",
              "2",
            ]
          resources:
            requests: { cpu: "2", memory: 768Mi }
