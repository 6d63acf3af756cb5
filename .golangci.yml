version: "2"

run:
  build-tags: [engines, fixture, glue, localstack, schemathesis, upgrade]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layers of docs/architecture.md, from the bottom. Of this module, each may import only what it lists.
      rules:
        # A package that no other layer names is held to this one.
        vocabulary:
          list-mode: lax
          files:
            - "${base-path}/shared/**"
            - "!${base-path}/shared/{client,inspect,internal/channel,lake,objectstore,postgres,queue,secrets,trino}/**"
            - "!${base-path}/shared/{audit,auth,doctor,export,files,internal/admission,internal/idempotency,internal/notify,internal/parts,managed,operations,registry}/**"
            - "!${base-path}/shared/{api,mcp,portal,restcatalog,apigateway,app,server,trigger}/**"
            - "!$test"
          deny:
            - &upward { pkg: github.com/tablemount/tablemount/, desc: "imports point one way; see docs/architecture.md" }
          allow: [
            &config github.com/tablemount/tablemount/shared/config,
            &report github.com/tablemount/tablemount/shared/inspect/report,
            &invocation github.com/tablemount/tablemount/shared/invocation,
            &logging github.com/tablemount/tablemount/shared/logging,
            &metrics github.com/tablemount/tablemount/shared/metrics,
            &origin github.com/tablemount/tablemount/shared/origin,
            &phrase github.com/tablemount/tablemount/shared/internal/phrase,
            &record github.com/tablemount/tablemount/shared/record,
            &refusal github.com/tablemount/tablemount/shared/refusal,
            &sqltype github.com/tablemount/tablemount/shared/internal/sqltype,
            &version github.com/tablemount/tablemount/shared/version,
          ]
        report:
          list-mode: lax
          files: ["${base-path}/shared/inspect/report/**", "!$test"]
          deny: [*upward]
          allow: [
            *refusal,
            &values github.com/tablemount/tablemount/shared/inspect/csv/values,
          ]
        client:
          list-mode: lax
          files: ["${base-path}/shared/client/**", "!$test"]
          deny: [*upward]
          allow: [
            *refusal,
          ]
        inspection:
          list-mode: lax
          files: ["${base-path}/shared/inspect/**", "!$test"]
          deny:
            - *upward
            - { pkg: net, desc: inspection has no network }
            - { pkg: github.com/aws/, desc: inspection has no network }
            - { pkg: database/, desc: inspection has no database }
            - { pkg: github.com/jackc/, desc: inspection has no database }
          allow: [
            *phrase, *refusal, *sqltype,
            &columnar github.com/tablemount/tablemount/shared/internal/columnar,
            &inspect github.com/tablemount/tablemount/shared/inspect,
          ]
        adapters:
          list-mode: lax
          files: ["${base-path}/shared/{internal/channel,lake,objectstore,postgres,queue,secrets,trino}/**", "!$test"]
          deny: [*upward]
          allow: [
            *config, *invocation, *logging, *metrics, *origin, *record, *refusal, *sqltype, *version, *inspect,
            &objectstore github.com/tablemount/tablemount/shared/objectstore,
            &postgres github.com/tablemount/tablemount/shared/postgres,
          ]
        rules:
          list-mode: lax
          files: ["${base-path}/shared/{audit,auth,doctor,export,files,internal/admission,internal/idempotency,internal/notify,internal/parts,managed,operations,registry}/**", "!$test"]
          deny: [*upward]
          allow: [
            *config, *invocation, *logging, *metrics, *origin, *phrase, *record, *refusal, *sqltype, *version, *columnar, *inspect, *objectstore, *postgres,
            &channel github.com/tablemount/tablemount/shared/internal/channel,
            &lake github.com/tablemount/tablemount/shared/lake,
            &queue github.com/tablemount/tablemount/shared/queue,
            &secrets github.com/tablemount/tablemount/shared/secrets,
            &trino github.com/tablemount/tablemount/shared/trino,
            &audit github.com/tablemount/tablemount/shared/audit,
            &auth github.com/tablemount/tablemount/shared/auth,
            &doctor github.com/tablemount/tablemount/shared/doctor,
            &export github.com/tablemount/tablemount/shared/export,
            &files github.com/tablemount/tablemount/shared/files,
            &admission github.com/tablemount/tablemount/shared/internal/admission,
            github.com/tablemount/tablemount/shared/internal/idempotency,
            github.com/tablemount/tablemount/shared/internal/notify,
            github.com/tablemount/tablemount/shared/internal/parts,
            &managed github.com/tablemount/tablemount/shared/managed,
            &operations github.com/tablemount/tablemount/shared/operations,
            &registry github.com/tablemount/tablemount/shared/registry,
          ]
        surfaces:
          list-mode: lax
          files: ["${base-path}/shared/{api,mcp,portal,restcatalog}/**", "!$test"]
          deny: [*upward]
          allow: [
            *config, *report, *invocation, *logging, *metrics, *origin, *record, *refusal, *version, *lake, *trino, *audit, *auth, *doctor, *export, *files, *managed, *operations, *registry,
            &api github.com/tablemount/tablemount/shared/api$,
          ]
        wiring:
          list-mode: lax
          files: ["${base-path}/shared/{apigateway,app,server,trigger}/**", "!$test"]
          deny: [*upward]
          allow: [
            *config, *report, *invocation, *logging, *metrics, *origin, *record, *refusal, *version, *lake, *objectstore, *postgres, *queue, *secrets, *trino, *audit, *auth, *doctor, *export, *files, *managed, *operations, *registry, *api, *channel,
            &mcp github.com/tablemount/tablemount/shared/mcp,
            &portal github.com/tablemount/tablemount/shared/portal,
            &restcatalog github.com/tablemount/tablemount/shared/restcatalog,
            &apigateway github.com/tablemount/tablemount/shared/apigateway,
            &app github.com/tablemount/tablemount/shared/app$,
            &server github.com/tablemount/tablemount/shared/server,
            &trigger github.com/tablemount/tablemount/shared/trigger,
          ]
        functions:
          list-mode: lax
          files: ["${base-path}/functions/**", "!$test"]
          deny: [*upward]
          allow: [
            *apigateway, *app, *server, *trigger,
          ]
        installer:
          list-mode: lax
          files: ["${base-path}/localstack/{install,prepare}/**", "!$test"]
          deny:
            - { pkg: github.com/tablemount/tablemount/, desc: "it runs while the rest compiles" }
          allow: [github.com/tablemount/tablemount/localstack/install]
        product:
          list-mode: lax
          files: ["${base-path}/{cmd,functions,localstack,shared}/**", "!$test"]
          deny:
            - { pkg: github.com/tablemount/tablemount/test/, desc: the product does not import its tests }
            - { pkg: github.com/apache/iceberg-go/, desc: "its table package, which its catalogs import too, adds 170 ms to every start" }
  exclusions:
    presets:
      - std-error-handling # Closing a reader or printing to a terminal has no useful failure.

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
