package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/cli/render"
	"github.com/scheduler/scheduler/internal/client"
	"github.com/scheduler/scheduler/internal/config"
	"github.com/scheduler/scheduler/internal/recipe"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/internal/track"
)

// recipesTimeout is how long a server has to answer before the recipes are read here.
const recipesTimeout = 5 * time.Second

func (a *app) recipesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recipes [NAME]",
		Short: "List the ready-made conditions, show one, or copy one to make it yours",
		Long:  "Show the server's recipes. With no server, or with --config, show those of this program and of the config's folders.",
		Example: `  scheduler recipes github-pr
  scheduler recipes github-pr --copy ~/recipes`,
		Args: cobra.MaximumNArgs(1),
	}
	configPath := configFlag(cmd)
	folder := cmd.Flags().String("copy", "", "write the recipe and its cases into this `folder`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		copies := cmd.Flags().Changed("copy")
		switch {
		case copies && (len(args) == 0 || *folder == ""):
			return usagef("--copy needs a recipe and a folder, as in: scheduler recipes github-pr --copy my-recipes")
		case len(args) == 0:
			return a.listRecipes(cmd.Context(), *configPath)
		}
		found, err := a.findRecipe(cmd.Context(), *configPath, args[0])
		if err != nil {
			return track.Reword(err, track.Terms{Recipe: "recipe"})
		}
		if copies {
			return a.copyRecipe(found, *folder, *configPath)
		}
		view := apitype.RecipeOf(found)
		view.Source = found.Source
		return a.result(view, render.Recipe(view, found.ArgHelp()))
	}
	return cmd
}

// fromServerOrConfig asks the server, unless a config is named or no server serves the request.
func fromServerOrConfig[T any](ctx context.Context, a *app, configPath string,
	remote func(context.Context, client.Client) (T, error), local func(folders []string) (T, error),
) (result T, err error) {
	if api, err := a.client(); err == nil && configPath == "" {
		ctx, cancel := withRequestTimeout(ctx, api, recipesTimeout)
		defer cancel()
		result, err = remote(ctx, api)
		_, unreachable := errors.AsType[*client.Unreachable](err)
		refusedToViewer := apitype.CodeOf(err) == apitype.Forbidden
		if !unreachable && !refusedToViewer {
			return result, err
		}
	}
	c, err := a.loadRules(configPath)
	if err != nil {
		return result, err
	}
	return local(c.Recipes)
}

func (a *app) listRecipes(ctx context.Context, configPath string) error {
	list, err := fromServerOrConfig(ctx, a, configPath,
		func(ctx context.Context, api client.Client) (apitype.Recipes, error) { return api.Recipes(ctx, "") },
		func(folders []string) (apitype.Recipes, error) { return apitype.RecipesOf(recipe.List(folders)), nil })
	if err != nil {
		return err
	}
	a.warn(list.Warnings)
	return a.result(list, render.Recipes(list.Items))
}

func (a *app) findRecipe(ctx context.Context, configPath, name string) (*recipe.Recipe, error) {
	return fromServerOrConfig(ctx, a, configPath,
		func(ctx context.Context, api client.Client) (*recipe.Recipe, error) {
			return track.FetchRecipe(ctx, api, name)
		},
		func(folders []string) (*recipe.Recipe, error) { return recipe.Find(folders, name) })
}

// copyRecipe writes nothing if any of its files is there already.
func (a *app) copyRecipe(r *recipe.Recipe, folder, configPath string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	files := r.Files()
	var paths []string
	for _, file := range files {
		path := filepath.Join(folder, file.Path)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s is there already, so nothing was copied; move it away, or choose another folder", path)
		}
		paths = append(paths, path)
	}
	var text string
	for i, path := range paths {
		if err := writeNewFile(path, files[i].Text); err != nil {
			return fmt.Errorf("copy the recipe: %w", err)
		}
		text += "Wrote " + term.Line(path) + "\n"
	}
	if err := a.result(object{"files": paths}, text); err != nil {
		return err
	}
	configFile := cmp.Or(a.configPath(configPath), "the server's config, by default "+config.DefaultPath()+",")
	a.notef("\nTo use it, name its folder in %s and have the server reload (SIGHUP):\n  recipes: [%q]", configFile, folder)
	a.notef("It then takes the place of %s, in running schedules too. To keep both, rename the file, and the recipe in its cases.", r.Name)
	if len(files) > 1 {
		a.notef("To replay its cases: %s", term.ShellLine([]string{"scheduler", "test", folder}))
	}
	return nil
}

func writeNewFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), fs.ModePerm); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
