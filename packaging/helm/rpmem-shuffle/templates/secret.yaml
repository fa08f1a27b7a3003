{{- if not .Values.existingSecret }}
{{- $name := include "rpmem.secretName" . }}
{{- $present := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
data:
  secret: {{ dig "data" "secret" (randAlphaNum 48 | b64enc) $present | quote }}
{{- end }}
