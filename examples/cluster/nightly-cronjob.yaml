# Writes each night's changes, and deletes what the feed no longer has.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sync-products
spec:
  schedule: "30 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: ddbload
          securityContext: { fsGroup: 1000 }
          containers:
            - name: sync
              image: ddbload
              args:
                [
                  "sync",
                  "s3://dumps/products.csv",
                  "--table",
                  "products",
                  "--types",
                  "qty=N",
                  "--delete-missing",
                  "--max-deletes",
                  "2%",
                  "--workers",
                  "2",
                  "--json",
                ]
              # Rejected rows and deleted items are saved in the working folder, which must outlive the pod.
              workingDir: /output
              volumeMounts:
                - { name: output, mountPath: /output }
          volumes:
            - name: output
              persistentVolumeClaim: { claimName: ddbload-output }
