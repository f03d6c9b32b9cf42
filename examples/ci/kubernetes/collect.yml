# Three pods collect a third of the replies each. Then run decide.yml.
# They need an image with pi-eval, the project on a ReadWriteMany volume, and the key in a secret.
apiVersion: batch/v1
kind: Job
metadata:
  name: pi-eval-collect
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  # A pod that is run again goes on from its store.
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      # Bad input and refusals do not go away on a second try.
      - action: FailJob
        onExitCodes: { operator: In, values: [2, 3] }
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: pi-eval
          image: REGISTRY/pi-eval:0.1.0
          workingDir: /project
          command: [sh, -c]
          # Kubernetes counts from 0, and --shard from 1.
          args:
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              exec pi-eval compare candidate baseline --shard "$shard/3" --store "shards/$shard"
          envFrom:
            - secretRef: { name: pi-eval-keys }
          volumeMounts:
            - { name: project, mountPath: /project }
      volumes:
        - name: project
          persistentVolumeClaim: { claimName: pi-eval-project }
