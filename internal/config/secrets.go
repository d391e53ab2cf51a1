package config

import (
	"slices"

	"github.com/scheduler/scheduler/internal/config/setting"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/mask"
	"github.com/scheduler/scheduler/internal/target"
)

// Secrets returns the values that no script, history or log may show, sorted.
func (c *Config) Secrets() []string {
	secrets := slices.Clone(c.referencedSecrets)
	secrets = append(secrets, c.HeartbeatURL, setting.URLPassword(c.HeartbeatURL))
	for _, credential := range c.Credentials {
		secrets = append(secrets, setting.HeaderSecrets(credential.Headers)...)
	}
	for _, agent := range c.Agents {
		secrets = append(secrets, agent.Token)
	}
	for _, viewer := range c.Viewers {
		secrets = append(secrets, viewer.Token)
	}
	if len(c.operatorToken) >= mask.MinToken {
		secrets = append(secrets, c.operatorToken)
	}
	for _, spec := range c.Targets {
		secrets = append(secrets, spec.Secrets()...)
	}
	for _, server := range c.MCP {
		secrets = append(secrets, setting.URLPassword(server.URL))
		secrets = append(secrets, setting.HeaderSecrets(server.Headers)...)
		secrets = append(secrets, setting.EnvSecrets(server.Env)...)
		if server.OAuth != nil {
			secrets = append(secrets, server.OAuth.ClientSecret)
		}
	}
	return setting.Maskable(secrets)
}

// These match the path of a field, such as "targets.ops.url". The empty path is the whole file.
var (
	sensitiveField = lazyregexp.New(`^$|^(targets|credentials|mcp|shell|heartbeatURL|viewers)($|[.\[])|^agents\.[^.]+\.token($|[.\[])`)
	targetField    = lazyregexp.New(`^targets\.[^.]+\.(\w+)(?:\[\d+\]|\.\w+)?$`)
	mcpDirectory   = lazyregexp.New(`^mcp\.[^.]+\.directory$`)
	fieldForSecret = lazyregexp.New(`\.(headers|env)\.|\.(token|secret|password)$`)
)

// publicVariable matches the variables whose values appear in too much ordinary text to be masked.
var publicVariable = lazyregexp.New(`^(HOME|PATH|PWD|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+)$`)

// mayHoldSecret reports whether an error must leave out a field's value. In a
// section that has secrets, one may have been put in the wrong field, so this is
// true of every field there that is not known to be public.
func mayHoldSecret(field string) bool {
	match := targetField().FindStringSubmatch(field)
	if match != nil {
		return !target.IsPublicField(match[1])
	}
	return sensitiveField().MatchString(field) && !mcpDirectory().MatchString(field)
}

// isSecretReference reports whether the value of a reference in a field is to be masked everywhere.
func isSecretReference(field, reference string) bool {
	if !mayHoldSecret(field) || publicVariable().MatchString(reference) {
		return false
	}
	meantForSecret := fieldForSecret().MatchString(field) && !setting.IsPublicHeader(field)
	return meantForSecret || isExternal(reference) || setting.SuggestsSecret(reference)
}
