package shell

import (
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// The AWS CLI has thousands of operations, each with flags of its own. So they are judged by their names.
var (
	// awsServices leaves out those whose descriptions hold keys, such as cognito-idp and appsync.
	awsServices = strings.Fields(`acm athena autoscaling backup batch cloudformation cloudtrail cloudwatch codedeploy codepipeline
		dynamodb ec2 ecr ecs efs eks elasticache elb elbv2 emr events health iam kinesis kms logs opensearch organizations rds
		redshift route53 s3api sagemaker secretsmanager sns sqs ssm stepfunctions`)

	// awsOtherReads are the operations that count though they are not called describe-… or list-….
	awsOtherReads = []string{
		"s3 ls", "s3api head-bucket", "s3api head-object", "sts get-caller-identity", "sqs get-queue-attributes", "sqs get-queue-url",
		"cloudwatch get-metric-data", "cloudwatch get-metric-statistics", "logs filter-log-events", "logs get-log-events", "logs tail",
		"codepipeline get-pipeline-state",
	}

	// awsSecretReads print keys, user data or the environments of jobs.
	awsSecretReads = strings.Fields(`describe-vpn-connections describe-instance-attribute describe-launch-template-versions
		describe-launch-configurations describe-spot-instance-requests describe-spot-fleet-requests describe-task-definition
		describe-job-definitions describe-connection describe-authentication-profiles describe-verified-access-trust-providers`)

	// awsGlobalFlags may stand anywhere. The number says how many values each takes.
	awsGlobalFlags = map[string]int{
		"--region": 1, "--profile": 1, "--output": 1, "--query": 1, "--color": 1, "--cli-read-timeout": 1, "--cli-connect-timeout": 1,
		"--no-cli-pager": 0, "--no-paginate": 0, "--no-sign-request": 0,
	}

	// awsSelector matches the flags that only choose what is shown. The CLI takes abbreviations, and
	// none of these is the start of --debug, --endpoint-url, --cli-input-json or their like.
	awsSelector = lazyregexp.New(`^--(([a-z0-9]+-)*(ids?|names?|arns?|identifiers?|prefix|types?|status|states?|time|filters?|url)|` +
		`clusters?|services?|tasks|family|owners|bucket|key|delimiter|namespace|dimensions|period|statistics|metric-data-queries|filter-pattern|` +
		`since|format|limit|order-by|descending|max-(items|results|records)|page-size|starting-token|recursive|human-readable|summarize)$`)

	// awsLoadsValue matches a value that the CLI would replace by a file's content, or by a page.
	awsLoadsValue = lazyregexp.New(`(?i)fileb?://|^https?://`)
)

// awsOnlyReads reports whether the arguments of aws name an operation that reads, with flags that are known to be harmless.
func awsOnlyReads(args []string) bool {
	var names []string // the service and the operation
	flag := ""         // the last one
	values := 0        // how many a global flag has still to get
	for _, arg := range args {
		value := arg
		switch {
		case isFlag(arg):
			var attached, isGlobal bool
			flag, value, attached = strings.Cut(arg, "=")
			values, isGlobal = awsGlobalFlags[flag]
			if attached {
				values = 0
			}
			selects := len(names) == 2 && awsSelector().MatchString(flag) && flag != "--endpoint-url"
			if !isGlobal && !selects {
				return false
			}
		case values > 0:
			values--
		case len(names) < 2:
			names = append(names, arg)
		}
		isQueue := flag == "--queue-url" && strings.HasPrefix(value, "https://sqs.")
		if value == "help" || awsLoadsValue().MatchString(value) && !isQueue { // help starts a pager
			return false
		}
	}
	return len(names) == 2 && isAWSRead(names[0], names[1])
}

func isAWSRead(service, operation string) bool {
	if slices.Contains(awsOtherReads, service+" "+operation) {
		return true
	}
	describes := strings.HasPrefix(operation, "describe-") || strings.HasPrefix(operation, "list-")
	return describes && slices.Contains(awsServices, service) && !slices.Contains(awsSecretReads, operation)
}
