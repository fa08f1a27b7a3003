{{/* Takes root and role, which is "pool" or "node". */}}
{{- define "rpmem.labels" -}}
app.kubernetes.io/name: {{ .root.Chart.Name }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .role }}
{{- end }}

{{- define "rpmem.secretName" -}}
{{ .Values.existingSecret | default (printf "%s-secret" .Release.Name) }}
{{- end }}

{{/* What follows a pod's name in the name that clients know a pool server by. */}}
{{- define "rpmem.poolDomain" -}}
{{ .Release.Name }}-pool.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{- define "rpmem.poolServers" -}}
{{ range $i := until (int $.Values.pool.servers) }}{{ if $i }},{{ end }}{{ $.Release.Name }}-pool-{{ $i }}.{{ include "rpmem.poolDomain" $ }}:{{ $.Values.port }}{{ end }}
{{- end }}

{{/* Takes a volume's value. Helm merges the user's source with the default emptyDir. */}}
{{- define "rpmem.volumeSource" -}}
{{ toYaml (omit . "emptyDir" | default .) }}
{{- end }}

{{/* A server's conf file. Takes root and role. A change here restarts no pod, and flags win. */}}
{{- define "rpmem.conf" -}}
{{- $own := get .root.Values .role -}}
{{- $lasts := and (omit $own.poolVolume "emptyDir" "ephemeral") (omit $own.overflowVolume "emptyDir" "ephemeral") -}}
client-data = {{ if or $own.volumeClaim $lasts }}auto{{ else }}refuse{{ end }}
{{- if eq .role "pool" }}
peers = {{ include "rpmem.poolServers" .root }}
{{- end }}
{{ .root.Values.limits }}
{{- end }}

{{/* The pod of a server. Takes root, role and host. */}}
{{- define "rpmem.pod" -}}
{{- $all := .root.Values -}}
{{- $own := get $all .role -}}
metadata:
  labels:
    {{- include "rpmem.labels" . | nindent 4 }}
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: {{ $all.metricsPort | quote }}
    {{- with $own.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- if eq .role "node" }}
  # An executor finds its daemon at its own host's address.
  hostNetwork: true
  dnsPolicy: ClusterFirstWithHostNet
  {{- else }}
  # Two copies on one node would be lost together.
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels:
              {{- include "rpmem.labels" . | nindent 14 }}
  {{- end }}
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: {{ add $own.drainSeconds 90 }}
  imagePullSecrets: {{ toJson $all.imagePullSecrets }}
  nodeSelector: {{ toJson $own.nodeSelector }}
  tolerations: {{ toJson $own.tolerations }}
  securityContext:
    runAsNonRoot: true
    runAsUser: {{ int $all.user }}
    runAsGroup: {{ int $all.user }}
    fsGroup: {{ int $all.user }}
    # Or each start would open a claim's files to the group.
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: server
      image: {{ required "Set image to the one that you built from docker/Dockerfile." $all.image | quote }}
      command: [/opt/rpmem/bin/rpmem, server]
      args:
        - --conf=/conf/{{ .role }}.conf
        - --host={{ .host }}
        - --port={{ $all.port }}
        - --metrics-port={{ $all.metricsPort }}
        - --pool-dir=/pool/rpmem
        - --pool-size={{ $own.poolSize }}
        - --overflow-dir=/overflow/rpmem
        - --secret-file=/etc/rpmem/secret
        {{- with $own.zookeeper }}
        - {{ printf "--zookeeper=%s" . | quote }}
        {{- end }}
        {{- range $own.flags }}
        - {{ quote . }}
        {{- end }}
      env:
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
      ports:
        - {name: control, containerPort: {{ $all.port }}}
        - {name: metrics, containerPort: {{ $all.metricsPort }}}
      lifecycle:
        preStop:
          exec:
            command:
              - sh
              - -c
              - >-
                case $POD_IP in *:*) host="[$POD_IP]" ;; *) host=$POD_IP ;; esac;
                RPMEM_JAVA_OPTS=-Xmx64m exec /opt/rpmem/bin/rpmem drain "$host:{{ $all.port }}"
                --secret-file=/etc/rpmem/secret --wait={{ int $own.drainSeconds }}s
      # Making or recovering a large pool takes minutes.
      startupProbe:
        httpGet: {path: /health, port: metrics}
        periodSeconds: 5
        failureThreshold: 120
      # The disruption budget and updates go by this, so it waits until lost copies are made again.
      readinessProbe:
        httpGet: {path: /ready, port: metrics}
        timeoutSeconds: 5
      # /health also fails at --max-connections, which a restart would not mend.
      livenessProbe:
        tcpSocket: {port: metrics}
        timeoutSeconds: 5
        failureThreshold: 6
      resources: {{ toJson $own.resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        {{- if $own.volumeClaim }}
        - {name: data, subPath: pool, mountPath: /pool}
        - {name: data, subPath: overflow, mountPath: /overflow}
        {{- else }}
        - {name: pool, mountPath: /pool}
        - {name: overflow, mountPath: /overflow}
        {{- end }}
        - {name: secret, mountPath: /etc/rpmem, readOnly: true}
        - {name: conf, mountPath: /conf, readOnly: true}
        - {name: tmp, mountPath: /tmp}
  volumes:
    {{- if not $own.volumeClaim }}
    - name: pool
      {{- include "rpmem.volumeSource" $own.poolVolume | nindent 6 }}
    - name: overflow
      {{- include "rpmem.volumeSource" $own.overflowVolume | nindent 6 }}
    {{- end }}
    - name: secret
      secret:
        secretName: {{ include "rpmem.secretName" .root | quote }}
        defaultMode: 0440
    - name: conf
      configMap: {name: {{ .root.Release.Name }}-conf}
    # The native library is unpacked here.
    - name: tmp
      emptyDir: {}
{{- end }}
