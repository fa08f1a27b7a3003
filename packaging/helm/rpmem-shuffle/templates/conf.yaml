apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-conf
data:
  server.conf: {{ .Values.limits | quote }}
