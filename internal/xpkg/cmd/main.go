// Command cmd builds and pushes packages, for make package and make push.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/xpkg"
)

func main() {
	var programs, arch string
	build := &cobra.Command{
		Use: "build FOLDER FILE", Short: "Write a folder's package to an .xpkg file", Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return build(args[0], args[1], programs, arch) },
	}
	build.Flags().StringVar(&programs, "programs", "",
		"the folder with provider and kubectl-slo, as static Linux programs")
	build.Flags().StringVar(&arch, "arch", "amd64", "their architecture")

	root := &cobra.Command{Use: "xpkg", SilenceUsage: true}
	root.AddCommand(build, &cobra.Command{
		Use: "push TAG FILE...", Short: "Push one package's .xpkg files", Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return push(cmd.Context(), args[0], args[1:]) },
	})
	if root.Execute() != nil {
		os.Exit(1)
	}
}

func build(folder, path, programs, arch string) error {
	img := empty.Image
	if programs != "" {
		provider, providerErr := os.ReadFile(filepath.Join(programs, "provider"))
		plugin, pluginErr := os.ReadFile(filepath.Join(programs, "kubectl-slo"))
		runtime, err := xpkg.Runtime(provider, plugin, arch)
		if err := errors.Join(providerErr, pluginErr, err); err != nil {
			return err
		}
		img = runtime
	}
	img, err := xpkg.Package(img, os.DirFS(folder))
	if err != nil {
		return err
	}
	return xpkg.Save(path, img)
}

func push(ctx context.Context, tag string, paths []string) error {
	images, err := xpkg.Load(paths...)
	if err != nil {
		return err
	}
	if err := xpkg.Push(ctx, tag, images...); err != nil {
		return err
	}
	fmt.Println("Pushed", tag)
	return nil
}
