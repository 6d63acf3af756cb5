# The service's configuration on LocalStack. The stack supplies the database and the files bucket.
storage:
  endpoint: http://s3.localhost.localstack.cloud:4566
  path_style: true

connections:
  - name: scratch
    description: Tables over uploaded and dropped files
    url: http://trino:8080
    catalog: scratch
    schema: uploads
    backing_schema: backing
    backing_schema_private: true
    folder_catalog: lake
    registrar: {user: registrar}
    reader: {user: reader}
  - name: warehouse
    description: The sample warehouse
    url: http://trino:8080
    read_only: true
    catalog: warehouse
    schema: public
    reader: {user: reader}

personas:
  - name: analyst
    connections: [scratch, warehouse]
    prefixes: ["s3://tablemount-drop/"]
  - name: admin
    connections: [scratch, warehouse]
    prefixes: ["s3://tablemount-drop/"]

timing:
  backing_grace: 30s
  removal_grace: 2s
