// Package peer installs the programs that tablemount is tested and compared with, into the local stack's cache.
package peer

import (
	"context"
	"embed"
	"os"

	"github.com/tablemount/tablemount/localstack/install"
)

// Peer is one pinned program from conda-forge.
type Peer struct{ Package, Version, Program string }

// The pinned peers.
var (
	DuckDB = Peer{"duckdb-cli", "1.5.1", "duckdb"}
	QSV    = Peer{"qsv", "14.0.0", "qsv"}
)

// Path returns where the program is, installing it the first time.
func (p Peer) Path(ctx context.Context) (string, error) {
	installer, err := install.Default(os.Stderr)
	if err != nil {
		return "", err
	}
	return installer.Tool(ctx, p.Package, p.Version, p.Program)
}

//go:embed *-requirements.txt
var requirements embed.FS

// Python returns a Python with the packages in NAME-requirements.txt, installing them the first time.
func Python(ctx context.Context, name string) (string, error) {
	pins, err := requirements.ReadFile(name + "-requirements.txt")
	if err != nil {
		return "", err
	}
	installer, err := install.Default(os.Stderr)
	if err != nil {
		return "", err
	}
	return installer.Python(ctx, name, pins)
}

// sparkJars are Iceberg's, and those with which Spark's own Hadoop writes to S3.
var sparkJars = []string{
	"org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.1", "org.apache.iceberg:iceberg-aws-bundle:1.10.1",
	"org.apache.hadoop:hadoop-aws:3.3.4", "com.amazonaws:aws-java-sdk-bundle:1.12.262",
}

// Spark says where PySpark is.
type Spark struct{ Python, Java, Jars string }

// InstallSpark installs it the first time. It runs on the Java of the stack's Trino.
func InstallSpark(ctx context.Context) (spark Spark, err error) {
	installer, err := install.Default(os.Stderr)
	if err != nil {
		return spark, err
	}
	trino, err := installer.Trino(ctx)
	if spark.Java = trino.Java; err == nil {
		spark.Jars, err = installer.Jars(ctx, "spark", sparkJars...)
	}
	if err == nil {
		spark.Python, err = Python(ctx, "pyspark")
	}
	return spark, err
}
