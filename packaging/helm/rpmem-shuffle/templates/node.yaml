{{- if .Values.node.enabled }}
{{- $server := dict "root" . "role" "node" "host" "$(POD_IP)" }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-node
  labels:
    {{- include "rpmem.labels" $server | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "rpmem.labels" $server | nindent 6 }}
  template:
    {{- include "rpmem.pod" $server | nindent 4 }}
{{- end }}
